// The fault sweep itself: the tests that rest on it mean nothing if it can pass without injecting.
import { expect } from "bun:test";
import { faultTest, fullDiskTest, onFullDisk, sweep } from "../support/faults.ts";
import { Sandbox } from "../support/sandbox.ts";

faultTest("a sweep starts each run from the same state, and reaches every call of a stop", async () => {
  const box = new Sandbox();
  const { run_id } = box.start();
  const seen = [];
  await sweep(
    box,
    ["stop", run_id],
    (_, { kind, path }) => seen.push(`${kind} ${path.split("/").at(-1)}: ${box.status(run_id).state}`),
    { faults: ["KILL"] },
  );
  expect(seen).toEqual([
    "write journal.jsonl: active",
    "sync journal.jsonl: stopped",
    "write .run.json.tmp: stopped",
    "sync .run.json.tmp: stopped",
    "rename run.json: stopped",
    "write stdout: stopped",
  ]);
});

faultTest("a sweep that has nothing to inject fails", async () => {
  const swept = sweep(new Sandbox(), ["status"], () => {}, { faults: ["EIO"] });
  await expect(swept).rejects.toThrow("makes no call to inject a fault into");
});

fullDiskTest("a full disk has exactly the room that was asked for", () => {
  const box = new Sandbox();
  box.start();
  expect(onFullDisk(box, ["run", "--json", "Another"]).error.message).toMatch(/no space left on device/i);
  expect(onFullDisk(box, ["run", "--json", "Another"], { free: 65_536 }).code).toBe(0);
  expect(box.ok(["status", "--json"]).json.runs).toHaveLength(2);
});
