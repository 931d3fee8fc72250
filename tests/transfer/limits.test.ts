// The sizes beyond which a Run or its checkpoints do not travel, at their real values.
import { expect, test } from "bun:test";
import { appendFileSync, cpSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { runEvent } from "../../src/run/events.ts";
import { headOf, RecordCodec } from "../../src/store/record.ts";
import { archive, cloneOf, fetch, finish, journalOf, push, redact, withRemote } from "./clones.ts";

const MIB = 1024 * 1024;
const remoteRefs = (box) => box.git("ls-remote", "origin", "refs/slipway/*");

/** Repeats the Run's last record, a check, with more output each time, until the journal is over `bytes`. */
function grow(box, id, bytes) {
  const path = box.runPath(id, "journal.jsonl");
  const codec = new RecordCodec(runEvent);
  let last = historyFromBytes(readFileSync(path)).history.records.at(-1);
  const record = { at: last.at, events: [{ ...last.events.at(-1), output_tail: "x".repeat(3 * MIB) }] };
  while (statSync(path).size <= bytes) {
    last = codec.encode(record, headOf(last));
    appendFileSync(path, last.line);
  }
}

test("a Run of over 256 MiB is not pushed, archived or fetched", () => {
  const a = withRemote();
  const id = finish(a, a.start());
  a.ok(["check", "--run", id, "--", "git", "--version"]);
  const { ref, commit } = push(a, id).json;
  grow(a, id, 257 * MIB);
  expect([push(a, id).error.code, archive(a, id).error.code]).toEqual(["run_too_large", "run_too_large"]);
  expect(remoteRefs(a)).toStartWith(commit);
  expect(existsSync(join(a.root, ".slipway"))).toBe(false);

  const remote = (args, input) => a.exec(["git", "-C", a.remote, ...args], { input }).stdout.trim();
  const blob = remote(["-c", "core.compression=1", "hash-object", "-w", a.runPath(id, "journal.jsonl")]);
  const b = cloneOf(a);
  const tree = remote(["mktree"], `${remote(["ls-tree", commit]).replace(/\w+(?=\tjournal)/, blob)}\n`);
  remote(["update-ref", ref, tree]);
  expect(fetch(b).json).toMatchObject({
    runs: [],
    refused: [{ id, detail: expect.stringContaining(`over ${256 * MIB} bytes`) }],
  });
});

test("a remote's copy that is large enough to be streamed is still compared and verified", () => {
  const a = withRemote();
  const id = finish(a, a.start("Export for initech"));
  a.ok(["check", "--run", id, "--", "git", "--version"]);
  grow(a, id, 8 * MIB);
  push(a, id);
  expect(push(a, id).json.pushed).toBe(false);
  archive(a, id);
  const b = cloneOf(a);
  cpSync(join(a.root, ".slipway"), join(b.root, ".slipway"), { recursive: true });

  redact(a, id, "initech");
  const { pushed, carries_redaction, ref, commit } = push(a, id).json;
  expect([pushed, carries_redaction]).toEqual([true, true]);
  expect(fetch(b).json.runs).toMatchObject([{ result: "new" }]);
  expect(journalOf(b, id) === journalOf(a, id)).toBe(true);

  const remote = (args, input) => a.exec(["git", "-C", a.remote, ...args], { input }).stdout.trim();
  const blob = remote(["hash-object", "-w", "--stdin"], journalOf(a, id).replace("xxxx", "xyxx"));
  const tree = remote(["mktree"], `${remote(["ls-tree", commit]).replace(/\w+(?=\tjournal)/, blob)}\n`);
  remote(["update-ref", ref, tree]);
  expect(push(a, id).error).toMatchObject({
    code: "remote_copy_invalid",
    message: expect.stringContaining("has a changed text"),
  });
});

test("checkpoints that hold over 512 MiB between them are not pushed", () => {
  const box = withRemote();
  const { run_id: id } = box.start();
  for (const version of ["first", "second"]) {
    for (let file = 0; file < 17; file++)
      box.write(`${file}.bin`, Buffer.alloc(16 * MIB, `${version}${file}`));
    box.ok(["checkpoint"]);
  }
  expect(push(box, id, "--checkpoints").error.code).toBe("checkpoint_too_large");
  expect(remoteRefs(box)).toBe("");
});
