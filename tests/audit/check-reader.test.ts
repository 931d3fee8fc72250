// `check`, when whoever reads its output is slow or has stopped.
import { expect, test } from "bun:test";
import { closeSync, constants, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";

test.each([
  ["is ended by --timeout", ["yes"], 124, { cut_short: "timeout" }],
  ["ends in time", ["head", "-c", "100000", "/dev/zero"], 0, { cut_short: null, output_bytes: 100_000 }],
])("a check that %s is recorded though nobody reads", async (_, command, exitCode, recorded) => {
  const box = new Sandbox();
  const { run_id } = box.start();
  const pipe = join(box.base, "pipe");
  box.exec(["mkfifo", pipe]);
  const reader = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
  const via = ["sh", "-c", 'exec "$@" >"$0"', pipe];
  const { child, done } = box.spawn(["check", "--timeout", "1", "--", ...command], { via });
  const guard = setTimeout(() => child.kill("SIGKILL"), 30_000);
  const { code } = await done;
  clearTimeout(guard);
  closeSync(reader);

  expect(code).toBe(exitCode);
  const last = readFileSync(box.runPath(run_id, "journal.jsonl"), "utf8").trimEnd().split("\n").at(-1);
  expect(JSON.parse(last).sealed.events).toMatchObject([{ type: "check_ran", ...recorded }]);
});

test("a reader that is only late gets all of the output, in order", () => {
  const box = new Sandbox();
  box.start();
  const via = ["sh", "-c", '"$@" | { sleep 1.5; cat; }', "sh"];
  expect(box.ok(["check", "--", "seq", "22000"], { via }).stdout).toBe(box.exec(["seq", "22000"]).stdout);
});
