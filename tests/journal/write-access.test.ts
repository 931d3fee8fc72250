// The commands that an error suggests when a sandbox keeps the store read-only, run by real shells.
import { expect, test } from "bun:test";
import { writeAccessRemedy } from "../../src/store/failures.ts";
import { Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";

const STORE = "it's Ann\u2019s $HOME; `x`/slipway";
const commandsFor = (isWindows) => /the user runs[^:]*: (.*)/.exec(writeAccessRemedy(STORE, isWindows))[1];

test("a POSIX shell gives each program the store's path as it is", () => {
  const standIns = 'mkdir() { echo "$2"; }; codex() { echo "$4"; }';
  const { stdout } = new Sandbox().exec(["sh", "-c", `${standIns}; ${commandsFor(false)}`]);
  expect(stdout).toBe(`${STORE}\n`.repeat(2));
});

testWith("pwsh")("PowerShell gives each program the store's path as it is", () => {
  const standIns =
    "function New-Item { $args[3] }; function icacls { $args[0] }; function codex { $args[3] }";
  const program = ["pwsh", "-NoProfile", "-NonInteractive", "-Command"];
  const { stdout } = new Sandbox().exec([...program, `${standIns}; ${commandsFor(true)}`]);
  expect(stdout).toBe(`${STORE}\n`.repeat(3));
});
