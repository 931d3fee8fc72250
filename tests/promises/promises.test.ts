// What a program relied on in any release still works, and what a user stored with it still opens.
import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { BINARY, Sandbox } from "../support/sandbox.ts";
import { skipLoudly, testWith } from "../support/tools.ts";
import { Client, withAnAgent, withGitAlone } from "./client.ts";
import { commandsOf } from "./help.ts";
import { hasWholeHistory, isInHistory, releasedExecutable } from "./released.ts";
import RELEASES from "./releases.json" with { type: "json" };
import { lostFrom } from "./shape.ts";

const PARTS = [
  { part: "with Git alone", calls: withGitAlone, programs: ["ssh-keygen"] },
  { part: "with an agent", calls: withAnAgent, programs: ["claude", "tmux"] },
];

describe.each(RELEASES)("the release %s", (commit) => {
  // In a whole clone, a commit that is missing is a mistake in the list, and fails.
  const testGivenHistory = (...programs) =>
    isInHistory(commit) || hasWholeHistory()
      ? testWith(...programs)
      : skipLoudly("the project's history (git fetch --unshallow)");

  testGivenHistory()("every flag of every command still parses", async () => {
    const commands = commandsOf(new Sandbox({ program: [await releasedExecutable(commit)] }));
    expect(commands.length).toBeGreaterThanOrEqual(46);
    const box = new Sandbox();
    // Flags are read in order, so a bad one is refused before --help is reached, and nothing is run.
    const parse = (path, flags) => box.slipway([...path, ...flags, "--help"]);
    for (const { path, flags } of commands) {
      expect(flags).toContain("--root=PATH");
      // A switch that had come to take a value would swallow --root, and leave its value as an unknown flag.
      const words = flags.flatMap((flag) => (flag.includes("=") ? flag : [flag, "--root", "--a-path"]));
      const { code, stdout, stderr } = parse(path, words);
      expect([path, code, stderr]).toEqual([path, 0, ""]);
      expect(stdout).toContain(`USAGE slipway ${path.join(" ")} `);
    }
    expect(parse(["done"], ["--brief", "--root", "--a-path"]).code).toBe(2);
  });

  for (const { part, calls, programs } of PARTS) {
    testGivenHistory(...programs)(
      `${part}: exit codes and JSON keys are kept, and its store opens whole`,
      async () => {
        using released = new Client(await releasedExecutable(commit));
        using current = new Client(BINARY);
        await Promise.all([calls(released), calls(current)]);
        expect(released.calls.flatMap((call, index) => breaksIn(call, current.calls[index]))).toEqual([]);
        await expectStoreOpens(released);
      },
    );
  }
});

function breaksIn(before, after) {
  const codes = ({ code, stderr }) => [code, ...stderr.map((error) => error.code)].join(" ");
  const breaks = lostFrom(before, after).map((path) => `lost ${path}`);
  if (codes(before) !== codes(after)) breaks.push(`ends with ${codes(after)}, not ${codes(before)}`);
  return breaks.map((each) => `slipway ${before.args.join(" ")}: ${each}`);
}

/** An ended Run's summary is derived prose. It may gain lines, but must keep each that it had, in order. */
function withRoomInSummary(report) {
  if (!report.summary) return report;
  const lines = report.summary.split("\n").map((line) => RegExp.escape(line));
  return { ...report, summary: expect.stringMatching(new RegExp(lines.join("\n(.*\n)*"))) };
}

/** Reads each Run that `client` wrote with both executables, then adds to those that are open. */
async function expectStoreOpens(client) {
  for (const { run_id, state } of client.ok(["session", "list", "--json"]).json.sessions)
    if (state === "live") client.ok(["session", "stop", run_id]);

  const { runs } = client.ok(["status", "--json"]).json;
  expect(client.ok(["status", "--json"], { program: [BINARY] }).json.runs).toMatchObject(
    runs.map(withRoomInSummary),
  );
  expect(runs.length).toBeGreaterThanOrEqual(3);

  for (const { id, state, workspace: cwd } of runs) {
    const then = (...args) => client.ok([...args, id, "--json"], { cwd }).json;
    const now = (...args) => client.ok([...args, id, "--json"], { cwd, program: [BINARY] }).json;
    const journal = () => readFileSync(client.runPath(id, "journal.jsonl"), "utf8");
    const written = journal();
    for (const command of ["status", "verify", "usage"])
      expect(now(command)).toMatchObject(withRoomInSummary(then(command)));
    expect(lostFrom(then("show"), now("show"))).toEqual([]);
    expect(journal()).toBe(written);
    if (state === "ended") continue;

    const pinned = now("stop").pinned_source ? ["--use-pinned-source"] : [];
    expect(now("resume", ...pinned).state).toBe("active");
    expect(journal()).toStartWith(written);
    now("verify");
  }
}

test("a key that is gone or has another type is a break, and a new one is not", () => {
  const before = { id: "a", cost: null, runs: [{ steps: 1 }] };
  expect(lostFrom(before, { id: "b", cost: 2, runs: [{ steps: 2, more: true }] })).toEqual([]);
  expect(lostFrom(before, { id: 1, runs: [{}] })).toEqual([
    ".id: string",
    ".cost",
    ".runs[].steps",
    ".runs[].steps: number",
  ]);
});
