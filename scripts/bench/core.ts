import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Lab, RunFixture, Suite, Work } from "./lab.ts";

const floor = (times: number) => ({ times, of: "floor" as const });
const submit = (lab: Lab, run: RunFixture) => lab.repeatable(run, lab.submit(run));
const firstSubmit = (lab: Lab) =>
  lab.once("first submit", () => ({ name: "a first submit", work: submit(lab, lab.start()) }));
const ONE_STEP = { limit: floor(2.5), memory: 64, calls: { git: 4, syncs: 2 } };

/** `done` for a Run of its own name, alone in its store or beside 1000 ended Runs. */
function doneIn(lab: Lab, cwd: string, address: string[]): Work {
  const run = lab.once(`the live Run in ${cwd}`, () => lab.start(cwd, "--slug", "measured"));
  return lab.repeatable(run, lab.slipway(cwd, ["done", ...address, "-m", "Read it"]));
}

const besideEndedRuns =
  (...address: string[]) =>
  (lab: Lab) => ({
    work: doneIn(lab, lab.endedRuns(), address),
    limit: { times: 1.5, of: { name: "alone", work: doneIn(lab, lab.repository(), address) } },
  });

export default {
  "protocol submit": (lab) => ({ work: firstSubmit(lab).work, ...ONE_STEP }),
  "a submit's system calls alone": async (lab) => {
    const run = lab.start();
    const argv = [await lab.compile("bare-submit"), run.state.run_id];
    return { work: lab.repeatable(run, { argv, cwd: run.cwd }), limit: { of: "floor" } };
  },
  done: (lab) => {
    const run = lab.start();
    const { run_id, action } = run.state;
    const address = ["--run", run_id.slice(0, 8), "--action", action.action_id.slice(0, 8)];
    const done = lab.slipway(run.cwd, [
      "done",
      ...address,
      "-m",
      "Read it",
      "--then",
      "implement",
      "--brief",
      "Add it",
    ]);
    return { work: lab.repeatable(run, done), ...ONE_STEP };
  },
  "done, bare, beside 1000 ended Runs": besideEndedRuns(),
  "done by slug beside 1000 ended Runs": besideEndedRuns("--run", "measured"),
  "status RUN": (lab) => {
    const { cwd, state } = lab.start();
    return { work: lab.slipway(cwd, ["status", state.run_id, "--json"]), limit: floor(1.7) };
  },
  "submit at Action 100": (lab) => ({
    work: submit(lab, lab.longRun(100)),
    limit: { times: 1.3, of: firstSubmit(lab) },
  }),
  "submit at Action 1000": (lab) => ({
    work: submit(lab, lab.longRun(999)),
    limit: { times: 2.5, of: firstSubmit(lab) },
    memory: 150,
  }),
  "list 1000 Runs": (lab) => ({ work: lab.listing().work, limit: floor(25) }),
  "submit with 50,000 files": (lab) => ({
    work: submit(lab, lab.start(lab.largeTree())),
    limit: { times: 1.4, of: lab.gitStatus(lab.largeTree()) },
  }),
  "submit with 2,000 dirty files and one of 1 GB": (lab) => {
    const run = lab.start();
    for (let index = 0; index < 2000; index++)
      writeFileSync(join(run.cwd, `dirty-${index}.txt`), `${index}\n`.repeat(1000));
    writeFileSync(join(run.cwd, "large.bin"), "");
    truncateSync(join(run.cwd, "large.bin"), 2 ** 30);
    return { work: submit(lab, run), memory: 150 };
  },
} satisfies Suite;
