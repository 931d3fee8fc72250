// Servers that cannot push atomically, and the locks that a killed Git leaves.
import { expect, test } from "bun:test";
import { existsSync, rmSync, utimesSync } from "node:fs";
import { cloneOf, fetch, push, stoppedRun, withRemote } from "./clones.ts";

const refsOn = (box) => box.git("ls-remote", "origin", "refs/slipway/*").match(/(?<=slipway\/)\w+/g) ?? [];

function abandonedLock(box, ref) {
  const path = box.write(`.git/${ref}.lock`, "");
  utimesSync(path, 1, 1);
  return path;
}

test("without atomic pushes the checkpoints go first, and a retry finishes the push", () => {
  const box = withRemote();
  box.git("-C", box.remote, "config", "receive.advertiseAtomic", "false");
  const id = stoppedRun(box);
  box.write("work.txt", "Half done\n");
  box.ok(["checkpoint", id]);

  for (const [refused, arrived] of [
    ["work", []],
    ["runs", ["work"]],
  ]) {
    const hook = box.input("remote.git/hooks/update", `#!/bin/sh\ncase $1 in */${refused}/*) exit 1; esac\n`);
    box.exec(["chmod", "+x", hook]);
    expect(push(box, id, "--checkpoints").error.code).toBe("transfer_failed");
    expect(refsOn(box)).toEqual(arrived);
    rmSync(hook);
  }
  expect(push(box, id, "--checkpoints").code).toBe(0);
  const clone = cloneOf(box);
  fetch(clone);
  clone.ok(["relocate", id, "--take-over", "--restore"]);
  expect(clone.read("work.txt")).toBe("Half done\n");
});

test("checkpoint, push and fetch clear the abandoned locks of their own refs, and no others", () => {
  const box = withRemote();
  const id = stoppedRun(box);
  box.write("work.txt", "Half done\n");
  abandonedLock(box, `refs/slipway/checkpoints/${id}`);
  box.ok(["checkpoint", id]);
  const mirror = `refs/slipway/remotes/origin/runs/${id}`;
  abandonedLock(box, mirror);
  expect(push(box, id).code).toBe(0);

  const clone = cloneOf(box);
  const locks = [mirror, "refs/heads/main", "refs/remotes/origin/main"].map((ref) =>
    abandonedLock(clone, ref),
  );
  expect(fetch(clone).json.runs).toMatchObject([{ id, result: "new" }]);
  expect(locks.map((path) => existsSync(path))).toEqual([false, true, true]);
});

test("a lock that another Git is still using is left alone", async () => {
  const box = withRemote();
  const lock = box.write(".git/refs/slipway/remotes/origin/runs/other.lock", "");
  const touching = setInterval(() => utimesSync(lock, new Date(), new Date()), 50);
  const { code } = await box.spawn(["fetch"]).done.finally(() => clearInterval(touching));
  expect([code, existsSync(lock)]).toEqual([0, true]);
});
