import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findWorkspace, openRepository } from "../../src/engine/repository.ts";
import { startRun } from "../../src/engine/start.ts";
import { MAX_BRIEF } from "../../src/protocol/limits.ts";
import { TOKEN } from "../secrets/samples.ts";
import { askingToDestroy } from "../support/destructive.ts";
import { sourceFlags } from "../support/envelopes.ts";
import { faultTest } from "../support/faults.ts";
import { asking, outcomeFor, suggesting } from "../support/outcomes.ts";
import { actionArgs, BINARY, Sandbox, submitArgs } from "../support/sandbox.ts";

const storedBytes = (box) =>
  [...new Bun.Glob("**").scanSync({ cwd: box.runPath("."), dot: true })]
    .map((path) => readFileSync(box.runPath(path), "utf8"))
    .join("\n");

test("a credential in a goal, an answer, an Outcome or a command is never stored, and the Run says so", () => {
  const box = new Sandbox();
  const leak = `Use ${TOKEN} here`;
  const paused = box.submit(box.start(leak), asking(leak));
  let state = box.ok([...actionArgs("answer", paused), "--text", leak]).json;
  state = box.submit(state, { observations: [leak], known_issues: [leak], ...suggesting("implement", leak) });
  const activities = [{ kind: "test", command: `GH_TOKEN=${TOKEN} make test`, exit_code: 0, summary: leak }];
  const implementation = {
    result: "applied",
    files_changed: [TOKEN],
    activities,
    uncertainties: [leak],
    attempts: 1,
  };
  box.submit(state, { summary: leak, implementation });

  // A slug would hold it in lower case.
  expect(storedBytes(box).toLowerCase()).not.toContain(TOKEN.slice(4, 24).toLowerCase());
  const status = box.status(state.run_id);
  expect(status.goal).toBe("Use [REDACTED:github] here");
  expect(status.activities[0].command).toBe("GH_TOKEN=[REDACTED:github] make test");
  for (const place of ["the goal", "an answer", "an Outcome"])
    expect(status.observations).toContainEqual(expect.stringMatching(`^credential_redacted: .*${place}`));
});

test("a brief that is cut from a long summary keeps no half of a credential", () => {
  const box = new Sandbox();
  box.start();
  box.ok(["done", "--then", "implement", "-m", `${".".repeat(MAX_BRIEF - 30)} ${TOKEN}`]);
  expect(storedBytes(box)).not.toContain(TOKEN.slice(0, 12));
});

test("a check that was pinned before its command counted as a credential can still be passed", async () => {
  const box = new Sandbox();
  const argv = ["env", "DB_PASS=swordfish", "true"];
  const checks = [{ name: "test", argv, timeout_sec: null }];
  const settings = { checks, required_checks: ["test"], track_usage: false, checkpoint: false };
  const repository = openRepository(await findWorkspace(box.root));
  const { claim } = await startRun(repository, { goal: "Export", budget: 8, review: true, settings });
  claim.finish();
  claim[Symbol.dispose]();
  box.ok(["check", "--name", "test", "--", ...argv]);
});

test("a retry is told by its exact bytes, not by what is left of them", () => {
  const box = new Sandbox();
  const state = box.start();
  const submit = (summary) =>
    box.slipway(submitArgs(state), { input: JSON.stringify(outcomeFor(state, { summary })) });
  const first = submit(TOKEN);
  expect([first.code, submit(TOKEN).stdout]).toEqual([0, first.stdout]);
  expect(submit(`${TOKEN.slice(0, -1)}0`).error.code).toBe("outcome_conflict");
});

test("text that a digest binds is kept, with a warning", () => {
  const box = new Sandbox();
  const state = box.start("Do the Issue", ...sourceFlags(box, { texts: { outcome: TOKEN } }));
  box.submit(box.submit(state, suggesting("implement")), askingToDestroy(TOKEN));

  const status = box.status(state.run_id);
  expect(status.pending_destructive_request.targets[0].value).toBe(TOKEN);
  expect(box.ok(["status", state.run_id, "--section", "outcome", "--json"]).json.section.markdown).toBe(
    TOKEN,
  );
  expect(status.known_issues).toEqual([
    expect.stringMatching(/^credential_stored: .*the Issue/),
    expect.stringMatching(/^credential_stored: .*a destructive scope/),
  ]);
});

test("no file content or environment is stored", () => {
  const box = new Sandbox();
  box.env.PRIVATE = "private-environment";
  box.write("README.md", "private-content");
  const state = box.start();
  box.write("new.txt", "private-content");
  box.submit(state);
  expect(storedBytes(box)).toContain("new.txt");
  expect(storedBytes(box)).not.toContain("private-");
});

faultTest("a Run opens no network socket, and starts no program but Git", () => {
  const box = new Sandbox({ program: [BINARY] });
  const log = join(box.base, "trace");
  box.program = ["strace", "-fqq", "-A", "-o", log, "-e", "trace=socket,execve", BINARY];
  box.status(box.submit(box.start(`Use ${TOKEN}`, ...sourceFlags(box))).run_id);

  const trace = readFileSync(log, "utf8");
  const programs = [...trace.matchAll(/execve\("[^"]*\/([^"/]+)"/g)].map(([, name]) => name);
  expect(new Set(programs)).toEqual(new Set(["slipway", "git"]));
  expect(trace).not.toContain("AF_INET");
});
