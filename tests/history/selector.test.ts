// The selector, and the questions that other use cases ask of the index.
import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { findWorkspace, openRepository } from "../../src/engine/repository.ts";
import { conversationsThatChanged, latestChangingTurns } from "../../src/query/index/lookups.ts";
import { purgeIndex, withIndex } from "../../src/query/index/open.ts";
import { selectSubject, shortenerFor } from "../../src/query/subject.ts";
import { writeConversation } from "../support/conversations.ts";
import { Sandbox } from "../support/sandbox.ts";

async function open() {
  const box = new Sandbox();
  const repository = openRepository(await findWorkspace(box.root));
  const select = (...args) => selectSubject(repository, ...args).catch((error) => error.code);
  return { box, repository, select, index: join(box.root, ".git/slipway/index") };
}

test("a short ID is long enough to be unique, and selects what it was made from", async () => {
  const { box, repository, select } = await open();
  const ids = ["019a0000-aaaa-7000", "019a0000-aaab-7000", "019a0000-b000-7000", "77777777-0000-4000"];
  const turnIds = ids.flatMap((id) => writeConversation(box.root, { id }).turnIds);
  const short = await shortenerFor(repository, [...ids, ...turnIds]);
  expect(ids.map(short)).toEqual(["019a0000-aaaa", "019a0000-aaab", "019a0000-b", "77777777"]);
  for (const id of [...ids, ...turnIds]) expect(await select(short(id))).toMatchObject({ id });
  expect(await select(turnIds[1])).toEqual({ kind: "turn", id: turnIds[1], conversationId: ids[1] });
  expect(await select("019a0000")).toBe("id_ambiguous");
  expect(await select("nothing")).toBe("run_not_found");
});

test("a Run wins, and a command that takes no turn does not consult the index", async () => {
  const { box, select, index } = await open();
  const { run_id } = box.start("Add a CSV export");
  writeConversation(box.root, { id: "add-a-csv-export" });
  const { turnIds } = writeConversation(box.root, { id: `${run_id.slice(0, 8)}-other` });
  for (const name of ["add-a-csv-export", run_id.slice(0, 8)])
    expect(await select(name)).toEqual({ kind: "run", id: run_id });
  expect(await select(turnIds[0], { turns: false })).toBe("run_not_found");
  expect(existsSync(index)).toBe(false);
});

test("the index knows who changed a path or moved it there, and a worktree's latest changes", async () => {
  const { box, repository, index } = await open();
  const write = (id, day, turns, worktree = box.root) =>
    writeConversation(box.root, { id, at: `2026-07-0${day}`, turns, worktree }).turnIds;
  const [wrote] = write("wrote", 1, [{ changes: ["old.ts"] }, "Thanks"]);
  const [moved] = write("moved", 2, [
    { changes: [{ path: "new.ts", moved_from: "old.ts", origin: "ambiguous" }] },
  ]);
  write("saw", 3, [{ changes: [{ path: "new.ts", origin: "outside" }] }]);
  write("elsewhere", 4, [{ changes: ["other.ts"] }], join(box.base, "linked"));
  const ask = () =>
    withIndex(repository, (opened) => [
      conversationsThatChanged(opened, ["new.ts"]),
      latestChangingTurns(opened, box.root, 5).map(({ turnId }) => turnId),
    ]);
  const changed = { ids: ["moved", "saw", "wrote"], paths: ["new.ts", "old.ts"] };
  expect(await ask()).toEqual([changed, [moved, wrote]]);
  expect(readdirSync(index).sort()).toEqual(["index.db", "seal"]);

  const [again] = write("wrote", 5, [{ changes: ["README.md"] }]);
  expect(await ask()).toEqual([changed, [again, moved, wrote]]);
  await purgeIndex(repository);
  expect(readdirSync(index)).toEqual([]);
  expect(await ask()).toEqual([changed, [again, moved, wrote]]);
});
