import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { faultTest, savepoint, sweep } from "../support/faults.ts";
import { contentsOf, numbered, sh, undo, withAgent } from "./support.ts";

/** A turn whose undo removes, merges, and restores a file where a directory now is. */
function changedTree() {
  const { box, agent } = withAgent({ merged: numbered(), swapped: "file\n" });
  const start = contentsOf(box.root);
  agent.turn("Change", () =>
    agent.shell("sed -i 's/^line 1$/agent/' merged; rm swapped; mkdir swapped; echo new > swapped/new"),
  );
  sh(box, "sed -i 's/^line 40$/person/' merged");
  // The look that finds the person's edit is the hook's own, and has its own tests.
  box.ok(["diff"]);
  // Copied files have new times, which a look notices. So the rehearsal must start from a copy too.
  savepoint(box.base)();
  return {
    box,
    agent,
    changed: contentsOf(box.root),
    undone: { ...start, merged: `644 ${numbered({ 40: "person" })}` },
  };
}

/** A kill before a sync leaves what one after it does. The index is no authority, and has its own tests. */
const isOwn = ({ kind, path }) => kind !== "sync" && !path.includes("/slipway/index");

faultTest("killed at any write, an undo can be finished, and can be reversed", async () => {
  const { box, agent, changed, undone } = changedTree();
  let halfway = 0;
  await sweep(
    box,
    ["undo", "--yes"],
    async () => {
      const left = contentsOf(box.root);
      for (const path of Object.keys({ ...changed, ...undone, ...left }))
        expect([changed[path], undone[path]]).toContain(left[path]);
      const begun = (await agent.recorded()).turns.find((turn) => turn.undo);
      if (!begun) expect(left).toEqual(changed);
      if (!Bun.deepEquals(left, changed) && !Bun.deepEquals(left, undone)) {
        halfway++;
        const restore = savepoint(box.base);
        undo(box, begun.id);
        expect(contentsOf(box.root)).toEqual(changed);
        restore();
      }
      const id = begun?.endedAt ? begun.id : undo(box).turn_id;
      expect(contentsOf(box.root)).toEqual(undone);
      expect(existsSync(join(box.root, ".slipway-undo"))).toBe(false);
      undo(box, id);
      expect(contentsOf(box.root)).toEqual(changed);
      const written = (await agent.recorded()).turns.slice(1).flatMap(({ changes }) => changes);
      expect(written.filter(({ origin }) => origin !== "undo")).toEqual([]);
    },
    { faults: ["KILL"], only: isOwn },
  );
  expect(halfway).toBeGreaterThan(1);
});

faultTest("if the worktree refuses a write, every file is put back", async () => {
  const { box, changed, undone } = changedTree();
  await sweep(
    box,
    ["undo", "--yes", "--json"],
    ({ error }) => {
      expect(error.code).toBe("undo_failed");
      expect(contentsOf(box.root)).toEqual(changed);
      undo(box);
      expect(contentsOf(box.root)).toEqual(undone);
    },
    {
      faults: ["EIO", "ENOSPC"],
      only: ({ path }) => path.startsWith(box.root) && !path.includes("/.git/slipway"),
    },
  );
});
