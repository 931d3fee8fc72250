// The commands that read a whole Run, on one that is nearly as large as may be shared.
import { appendFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { runEvent } from "../../src/run/events.ts";
import { bytesOf, requireIntact, scanJournal } from "../../src/store/journal.ts";
import { RecordCodec } from "../../src/store/record.ts";
import { execute, type Lab, type Suite } from "./lab.ts";

const MIB = 1024 * 1024;
/** 400 MiB, in megabytes. */
const memory = 419;

/** Repeats the last record, a check, with 3 MiB of output each time. */
function grow(path: string): void {
  const codec = new RecordCodec(runEvent);
  const { records, head } = requireIntact(scanJournal(bytesOf(readFileSync(path)), codec, undefined));
  const checks = records.flatMap(({ events }) => events.filter((event) => event.type === "check_ran"));
  const events = checks.map((check) => ({ ...check, output_tail: "x".repeat(3 * MIB) }));
  for (let last = head; statSync(path).size < 252 * MIB; ) {
    const record = codec.encode({ at: new Date().toISOString(), events }, last);
    appendFileSync(path, record.line);
    last = record;
  }
}

const hugeRun = (lab: Lab) =>
  lab.once("a 252 MiB Run", () => {
    const { cwd, state } = lab.start(lab.repository(), "--no-review");
    const id = state.run_id;
    for (const summary of ["Looked", "Finished"]) execute(lab.slipway(cwd, ["done", id, "-m", summary]));
    execute(lab.slipway(cwd, ["check", "--run", id, "--", "git", "--version"]));
    grow(join(cwd, ".git/slipway/runs", id, "journal.jsonl"));
    const remote = join(cwd, "../remote.git");
    lab.git(cwd, "remote", "add", "origin", remote);
    const emptyRemote = () => {
      rmSync(remote, { recursive: true, force: true });
      lab.git(cwd, "init", "--quiet", "--bare", remote);
    };
    const removeArchive = () => rmSync(join(cwd, ".slipway"), { recursive: true, force: true });
    const before = () => {
      emptyRemote();
      removeArchive();
    };
    return { cwd, id, remote, removeArchive, push: lab.slipway(cwd, ["push", id, "--yes"], { before }) };
  });

export default {
  "verify a 252 MiB journal": (lab) => {
    const { cwd, id } = hugeRun(lab);
    return { work: lab.slipway(cwd, ["verify", id]), memory };
  },
  "archive a 252 MiB journal": (lab) => {
    const { cwd, id, removeArchive } = hugeRun(lab);
    return { work: lab.slipway(cwd, ["archive", id, "--yes"], { before: removeArchive }), memory };
  },
  "push a 252 MiB journal": (lab) => ({ work: hugeRun(lab).push, memory }),
  "fetch a 252 MiB journal": (lab) => {
    const { remote, push } = hugeRun(lab);
    push.before?.();
    execute(push);
    const cwd = lab.repository();
    lab.git(cwd, "remote", "add", "origin", remote);
    const before = () => rmSync(join(cwd, ".git/slipway"), { recursive: true, force: true });
    return { work: lab.slipway(cwd, ["fetch"], { before }), memory };
  },
} satisfies Suite;
