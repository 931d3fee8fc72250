import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { observeMoment } from "../../src/changes/observe.ts";
import { forAll } from "../support/properties.ts";
import { ANN, BOB, filesIn, gapsIn, Recorder } from "./recorder.ts";

const start = (options) => Recorder.start({ a: "0", b: "0" }, "", options);
const whose = (repo, actor = ANN) => repo.changesOf(actor).map(([path, origin]) => `${path} ${origin}`);
const NEXT = { ...ANN, turn: "t2" };

test("changes between calls are outside, also just before an edit", async () => {
  const repo = await start();
  repo.write("a", "person");
  await repo.edit("a", "agent");
  repo.write("a", "person again");
  await repo.edit("a", "agent again");
  repo.write("b", "person");
  await repo.tell({ type: "turn_ended", actor: ANN });
  expect(repo.changesOf(ANN)).toEqual([
    ["a", "outside", "0", "person"],
    ["a", "agent edit", "person", "agent"],
    ["a", "outside", "agent", "person again"],
    ["a", "agent edit", "person again", "agent again"],
    ["b", "outside", "0", "person"],
  ]);
});

test("overlapping calls of one turn share their changes, also across a prompt typed meanwhile", async () => {
  const repo = await start();
  await repo.began("one");
  repo.write("a", "1");
  await repo.tell({ type: "prompt", actor: ANN });
  await repo.began("two");
  repo.write("b", "1");
  await repo.ended("two");
  await repo.ended("one");
  expect(whose(repo)).toEqual(["a agent command", "b agent command"]);
});

test("two conversations' open calls make a change ambiguous for both, unless an edit accounts for it", async () => {
  const repo = await start();
  await repo.began("long");
  await repo.edit("b", "bob", BOB);
  const [{ event }] = await repo.command("echo 1 > a", BOB);
  await repo.ended("long");
  expect(event.candidates.map(({ conversation_id }) => conversation_id)).toEqual(["ann", "bob"]);
  expect([whose(repo), whose(repo, BOB)]).toEqual([["a ambiguous"], ["a ambiguous", "b agent edit"]]);
});

test("after Escape, whoever looks next gives the change to the open call, until its next prompt", async () => {
  const repo = await start();
  await repo.began("escaped");
  repo.sh("rm a");
  expect(await repo.tell({ type: "inspection" })).toMatchObject([
    { conversationId: "ann", event: { turn: "t1", call_id: "escaped" } },
  ]);
  repo.write("b", "1");
  await repo.tell({ type: "prompt", actor: BOB });
  await repo.tell({ type: "prompt", actor: NEXT });
  await repo.command("echo 1 > c", BOB);
  expect([whose(repo), whose(repo, BOB)]).toEqual([["a ambiguous", "b ambiguous"], ["c agent command"]]);
});

test("a call whose end is never heard expires", async () => {
  const repo = await start();
  await repo.began("escaped");
  await repo.tell({ type: "prompt", actor: BOB }, { clock: () => Date.now() + 3_600_000 });
  await repo.command("echo 1 > a", BOB);
  expect(whose(repo, BOB)).toEqual(["a agent command"]);
});

test("a command in the background clouds the worktree until it ends", async () => {
  const repo = await start();
  await repo.began("server");
  await repo.tell({ type: "call_backgrounded", actor: ANN, callId: "server" });
  await repo.tell({ type: "prompt", actor: NEXT });
  await repo.command("echo 1 > a", BOB);
  await repo.ended("server");
  await repo.command("echo 1 > b", BOB);
  expect(whose(repo, BOB)).toEqual(["a ambiguous", "b agent command"]);
});

test("a missed beginning is ambiguous, and a hook that fires twice changes nothing", async () => {
  const repo = await start();
  repo.write("a", "1");
  await repo.ended("unknown");
  repo.write("b", "1");
  await repo.ended("unknown");
  await repo.began("unknown");
  await repo.tell({ type: "turn_ended", actor: ANN });
  expect(whose(repo)).toEqual(["a ambiguous", "b outside"]);
});

test("what changed while a command waited for permission is not its work", async () => {
  const repo = await start();
  await repo.began("c");
  await repo.tell({ type: "permission_asked", actor: ANN });
  repo.write("a", "person");
  await Bun.sleep(300);
  const startedAt = Date.now();
  repo.write("b", "agent");
  await repo.ended("c", { startedAt });
  expect(whose(repo)).toEqual(["a outside", "b agent command"]);
});

test.each([
  [
    "its report",
    () => Buffer.from("person\n"),
    [
      ["a", "outside", "0", "person\r\n"],
      ["a", "agent edit", "person\r\n", "person\r\nagent"],
    ],
  ],
  ["no report", undefined, [["a", "ambiguous", "0", "person\r\nagent"]]],
])("an edit that waited for permission, with %s", async (_, reportedBefore, expected) => {
  const repo = await start();
  const files = [join(repo.root, "a")];
  await repo.began("e", { files });
  await repo.tell({ type: "permission_asked", actor: ANN });
  repo.write("a", "person\r\nagent");
  await repo.ended("e", { files, reportedBefore });
  await repo.tell({ type: "turn_ended", actor: ANN });
  expect(repo.changesOf(ANN)).toEqual(expected);
});

test("an undo's writes are its own, even if it is killed", async () => {
  const repo = await start();
  const planned = filesIn(await repo.command("echo 1 > a; rm b")).map(({ path, before }) => ({
    path,
    after: before,
  }));
  await repo.tell({ type: "undo_began", actor: { ...ANN, turn: "undo" }, planned });
  repo.write("a", "0");
  repo.write("b", "person");
  const events = await repo.tell({ type: "prompt", actor: BOB });
  expect(repo.changesIn(events)).toEqual([
    ["a", "undo undo", "1\n", "0"],
    ["b", "outside", null, "person"],
  ]);
  expect(events.map(({ conversationId, event }) => `${conversationId} ${event.origin}`).sort()).toEqual([
    "ann undo",
    "bob outside",
  ]);
});

test("events that were never acknowledged come again, and count once", async () => {
  const repo = await start();
  await repo.began("c");
  repo.write("a", "1");
  repo.events.push(
    ...(await observeMoment({ type: "call_ended", actor: ANN, callId: "c" }, repo.options)).events,
  );
  expect(await repo.tell({ type: "prompt", actor: BOB })).toMatchObject([{ conversationId: "ann" }]);
  expect(await repo.tell({ type: "inspection" })).toEqual([]);
  expect(whose(repo)).toEqual(["a agent command"]);
});

test("a disk that fails at any write loses no change", async () => {
  const repo = await start();
  for (let failing = 0, hasFailed = true; hasFailed; failing++) {
    let writes = 0;
    hasFailed = false;
    const fallible =
      (name) =>
      (...args) => {
        if (args[1] === "read" || writes++ < failing) return repo.options.disk[name](...args);
        hasFailed = true;
        throw new Error("killed");
      };
    const disk = {
      ...repo.options.disk,
      open: fallible("open"),
      rename: fallible("rename"),
      remove: fallible("remove"),
    };
    await repo.began(`c${failing}`);
    repo.write("a", `version ${failing}`);
    await repo.tell({ type: "call_ended", actor: ANN, callId: `c${failing}` }, { disk }).catch(() => {});
    await repo.tell({ type: "prompt", actor: { ...ANN, turn: `after ${failing}` } });
    expect(repo.changesOf(ANN)).toHaveLength(failing + 1);
    expect(repo.changesOf(ANN).at(-1)).toEqual([
      "a",
      expect.stringMatching(/^a/),
      expect.any(String),
      `version ${failing}`,
    ]);
  }
});

test.each(["the deadline", "a held lock"])(
  "a look that is missed for %s is a gap, and its changes are ambiguous",
  async (cause) => {
    const repo = await start();
    await repo.began("c");
    repo.write("a", "1");
    {
      const folder = join(repo.root, ".git/slipway/worktrees");
      using _lock =
        cause === "a held lock"
          ? repo.options.disk.tryLock(join(folder, readdirSync(folder)[0]), "exclusive")
          : undefined;
      expect(
        gapsIn(await repo.tell({ type: "call_ended", actor: ANN, callId: "c" }, { timeoutMs: 0 })),
      ).toEqual(["look_missed"]);
    }
    await repo.command("echo 1 > b");
    expect(whose(repo)).toEqual(["a ambiguous", "b agent command"]);
  },
);

test("where Git is slow, commands get no look, and the turn says so once", async () => {
  const repo = await start({ slowStatusMs: 0 });
  await repo.command("echo 1 > a");
  await repo.edit("b", "1");
  expect(whose(repo)).toEqual(["b agent edit"]);
  await repo.tell({ type: "turn_ended", actor: ANN });
  expect(whose(repo)).toEqual(["a ambiguous", "b agent edit"]);
  expect(gapsIn(repo.events)).toEqual(["slow_status"]);
});

test("sixteen edits at once lose nothing", async () => {
  const repo = await start();
  await Promise.all(Array.from({ length: 16 }, (_, n) => repo.edit(`f${n}`, `${n}`)));
  await repo.tell({ type: "turn_ended", actor: ANN });
  expect(repo.changesOf(ANN).map(([, origin]) => origin)).toEqual(Array(16).fill("agent edit"));
});

test("in any sequence of edits, commands and commits, each write is recorded once and as its author's", async () => {
  const step = fc.record({
    by: fc.constantFrom("agent edit", "agent command", "outside", "commit"),
    path: fc.constantFrom("a", "b", "new"),
  });
  await forAll(
    [fc.array(step, { minLength: 4, maxLength: 12 })],
    async (steps) => {
      const repo = await start();
      const [expected, contents] = [[], { a: "0", b: "0", new: null }];
      for (const [index, { by, path }] of steps.entries()) {
        const content = `written ${index}`;
        if (by === "commit") {
          await repo.command("git add -A; git commit --allow-empty -m work");
          continue;
        }
        if (by === "agent edit") await repo.edit(path, content);
        else if (by === "agent command") await repo.command(`printf '${content}' > ${path}`);
        else {
          await repo.tell({ type: "inspection" });
          repo.write(path, content);
        }
        expected.push([path, by, contents[path], content]);
        contents[path] = content;
      }
      await repo.tell({ type: "turn_ended", actor: ANN });
      expect(repo.changesOf(ANN)).toEqual(expected.sort(([a], [b]) => a.localeCompare(b)));
    },
    10,
  );
});
