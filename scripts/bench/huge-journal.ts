// The commands that read a whole Run, on one that is nearly as large as may be shared.
import { appendFileSync, cpSync, readFileSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { runEvent } from "../../src/run/events.ts";
import { bytesOf, requireIntact, scanJournal } from "../../src/store/journal.ts";
import { RecordCodec } from "../../src/store/record.ts";
import { execute, type Lab, type Suite } from "./lab.ts";

const MIB = 1024 * 1024;
/** 400 MiB, in megabytes. */
const memory = 419;

const journalIn = (cwd: string, id: string) => join(cwd, ".git/slipway/runs", id, "journal.jsonl");

/** Repeats the last record, a check, with `outputSize` bytes of output each time. */
function grow(path: string, outputSize: number): void {
  const codec = new RecordCodec(runEvent);
  const { records, head } = requireIntact(scanJournal(bytesOf(readFileSync(path)), codec, undefined));
  const checks = records.flatMap(({ events }) => events.filter((event) => event.type === "check_ran"));
  const events = checks.map((check) => ({ ...check, output_tail: "x".repeat(outputSize) }));
  for (let last = head; statSync(path).size < 252 * MIB; ) {
    const record = codec.encode({ at: new Date().toISOString(), events }, last);
    appendFileSync(path, record.line);
    last = record;
  }
}

/** Rows take turns, so those that need the Run in another state ask for it under another `name`. */
const hugeRun = (lab: Lab, name = "unshared", outputSize = 3 * MIB) =>
  lab.once(`a 252 MiB Run, ${name}`, () => {
    const { cwd, state } = lab.start(lab.repository(), "--no-review");
    const id = state.run_id;
    for (const summary of ["Looked", "Finished"]) execute(lab.slipway(cwd, ["done", id, "-m", summary]));
    execute(lab.slipway(cwd, ["check", "--run", id, "--", "git", "--version"]));
    grow(journalIn(cwd, id), outputSize);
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

/** Archived, and pushed twice: without its last record, as the commit `older`, and whole. */
const sharedRun = (lab: Lab) =>
  lab.once("a 252 MiB Run that was pushed and archived", () => {
    const { cwd, id, remote, push } = hugeRun(lab, "shared");
    const bytes = readFileSync(journalIn(cwd, id));
    const olderSize = bytes.lastIndexOf("\n", -2) + 1;
    const ref = `refs/slipway/runs/${id}`;
    push.before?.();
    truncateSync(journalIn(cwd, id), olderSize);
    execute(push);
    const older = lab.git(remote, "rev-parse", ref).trim();
    appendFileSync(journalIn(cwd, id), bytes.subarray(olderSize));
    execute(push);
    execute(lab.slipway(cwd, ["archive", id, "--yes"]));
    const newer = lab.git(remote, "rev-parse", ref).trim();
    const setRemote = (commit: string) => void lab.git(remote, "update-ref", ref, commit);
    return { cwd, id, remote, olderSize, older, newer, setRemote };
  });

function cloneWith(lab: Lab, remote: string): string {
  const cwd = lab.repository();
  lab.git(cwd, "remote", "add", "origin", remote);
  return cwd;
}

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
    const cwd = cloneWith(lab, remote);
    const before = () => rmSync(join(cwd, ".git/slipway"), { recursive: true, force: true });
    return { work: lab.slipway(cwd, ["fetch"], { before }), memory };
  },
  "archive a 252 MiB journal again": (lab) => {
    const { cwd, id } = sharedRun(lab);
    return { work: lab.slipway(cwd, ["archive", id, "--yes"]), memory };
  },
  "push a 252 MiB journal again, one record longer": (lab) => {
    const { cwd, id, older, setRemote } = sharedRun(lab);
    return { work: lab.slipway(cwd, ["push", id, "--yes"], { before: () => setRemote(older) }), memory };
  },
  "fetch a 252 MiB journal again, one record longer": (lab) => {
    const { id, remote, olderSize, newer, setRemote } = sharedRun(lab);
    const cwd = cloneWith(lab, remote);
    execute(lab.slipway(cwd, ["fetch"]));
    const before = () => {
      setRemote(newer);
      truncateSync(journalIn(cwd, id), olderSize);
      rmSync(join(journalIn(cwd, id), "../run.json"), { force: true });
    };
    return { work: lab.slipway(cwd, ["fetch"], { before }), memory };
  },
  "fetch a 252 MiB journal again, beside its archive": (lab) => {
    const { cwd: source, remote, newer, setRemote } = sharedRun(lab);
    const cwd = cloneWith(lab, remote);
    cpSync(join(source, ".slipway"), join(cwd, ".slipway"), { recursive: true });
    const before = () => {
      setRemote(newer);
      rmSync(join(cwd, ".git/slipway"), { recursive: true, force: true });
    };
    return { work: lab.slipway(cwd, ["fetch"], { before }), memory };
  },
  "verify a 252 MiB journal of short texts": (lab) => {
    const { cwd, id } = hugeRun(lab, "of short texts", 1000);
    // This misses the limit of the other rows; docs/speed.md says why. The row keeps it from growing.
    return { work: lab.slipway(cwd, ["verify", id]), memory: 650 };
  },
} satisfies Suite;
