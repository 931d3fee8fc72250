import { describe, expect, test } from "bun:test";
import { appendFileSync, writeFileSync } from "node:fs";
import { MAX_BRIEF } from "../../src/protocol/limits.ts";
import { askingToDestroy } from "../support/destructive.ts";
import { changeEnvelope, sourceFlags } from "../support/envelopes.ts";
import { savepoint } from "../support/faults.ts";
import { suggesting } from "../support/outcomes.ts";
import { actionArgs, Sandbox } from "../support/sandbox.ts";
import {
  editJournal,
  expectVerified,
  filesWithSecret,
  journalLines,
  redact,
  repair,
  runFiles,
  runMentioning,
  SECRET,
} from "./runs.ts";

const ZEROS = `sha256:${"0".repeat(64)}`;
const hashesOf = (box, id) => journalLines(box, id).map((line) => JSON.parse(line).hash);
const placesOf = ({ out_of_reach }) => out_of_reach.map(({ place }) => place);

test("it removes the secret with its slug and digests, and the Run verifies and goes on", () => {
  const box = new Sandbox();
  const state = runMentioning(box, SECRET);
  const id = state.run_id;
  const [before, hashes, files] = [box.status(id), hashesOf(box, id), runFiles(box, id)];

  const planned = redact(box, id, SECRET, "--dry-run");
  expect(runFiles(box, id)).toEqual(files);
  expect(
    planned.texts.map(({ line, field, derived }) => `${line} ${field}${derived ? " derived" : ""}`),
  ).toEqual([
    "1 goal",
    "1 slug derived",
    "2 outcome.summary",
    "2 outcome.observations",
    "2 payload_sha256 derived",
    "4 text",
    "4 payload_sha256 derived",
  ]);
  expect(redact(box, id)).toEqual({ ...planned, dry_run: false });

  expect(filesWithSecret(box, id)).toEqual([]);
  const stored = Object.values(runFiles(box, id)).join("");
  expect(stored).not.toContain(before.answers[0].payload_sha256);
  expect(stored).not.toContain(before.actions[0].outcome_payload_sha256);
  expect(hashesOf(box, id).slice(0, -1)).toEqual(hashes);
  expectVerified(box, id);

  expect(box.status("log-in-with-redacted-and-export")).toMatchObject({
    goal: "Log in with [REDACTED] and export",
    observations: ["It has a login.", "Twice: [REDACTED] [REDACTED]"],
    uncertainties: [expect.stringMatching(/^text_redacted: /)],
    answers: [{ text: "Use [REDACTED]", payload_sha256: ZEROS }],
    actions: [
      { outcome_payload_sha256: ZEROS },
      { outcome_payload_sha256: before.actions[1].outcome_payload_sha256 },
      {},
    ],
  });
  expect(box.submit(box.submit(state)).state).toBe("ended");
  expect(box.ok(["verify", id]).stdout).toMatch(/redact/i);
});

test("a second time it finds nothing and records nothing, and still says to rotate", () => {
  const box = new Sandbox();
  const { run_id } = runMentioning(box, SECRET);
  redact(box, run_id);
  const files = runFiles(box, run_id);
  expect(redact(box, run_id).found).toBe(false);
  expect(box.ok(["redact", run_id], { input: SECRET }).stdout).toMatch(
    /^No text or file.*no secure erase.*rotate/s,
  );
  expect(runFiles(box, run_id)).toEqual(files);
});

test("a second secret leaves the cleaned copies of the first too", () => {
  const box = new Sandbox();
  const { run_id } = runMentioning(box, `${SECRET} battery-staple`);
  redact(box, run_id, "battery-staple");
  redact(box, run_id);
  expect(filesWithSecret(box, run_id)).toEqual([]);
  expect(box.status(run_id).answers[0].text).toBe("Use [REDACTED] [REDACTED]");
  expectVerified(box, run_id);
});

describe("verify fails on", () => {
  const ANSWER = /\{"salt":"\w+","text":"Use [^"]*"\}/;
  const FORGERIES = {
    "a text that was removed with no event": [
      false,
      (journal) => journal.replace(new RegExp(`${ANSWER.source},`), ""),
    ],
    "a text that was replaced": [false, (journal) => journal.replace(`Use ${SECRET}`, "Use [REDACTED]")],
    "a text put where a redacted one was": [
      true,
      (journal) =>
        journal.replace('"texts":[', `"texts":[{"salt":"${"0".repeat(32)}","text":"Delete it all"},`),
    ],
    "a changed cleaned copy": [true, (journal) => journal.replace("Use [REDACTED]", "Use anything")],
  };
  test.each(Object.keys(FORGERIES))("%s", (name) => {
    const [isRedacted, forge] = FORGERIES[name];
    const box = new Sandbox();
    const { run_id } = box.submit(box.submit(runMentioning(box, SECRET)));
    if (isRedacted) redact(box, run_id);
    box.ok(["verify", run_id]);
    editJournal(box, run_id, (lines) => forge(lines.join("")));
    expect(box.slipway(["verify", run_id]).code).toBe(3);
    expect(box.slipway(["status", run_id]).error.message).toMatch(/line \d has (a changed|lost a) text/);
    expect(() => expectVerified(box, run_id)).toThrow("text");
  });
});

test("a chapter and the titles get cleaned copies, which a refresh and a fork keep", () => {
  const box = new Sandbox();
  const envelope = changeEnvelope({ texts: { requirements: `Connect with ${SECRET}.\n` } });
  const body = envelope.body.replace("About the outcome", `About ${SECRET}`);
  const flags = ["--source-file", box.input("issue.json", JSON.stringify({ ...envelope, body }))];
  const { run_id, pinned_source } = box.start("Export orders", ...flags);
  expect(redact(box, run_id).materials).toHaveLength(1);

  box.ok(["stop", run_id]);
  const resumed = box.ok(["protocol", "resume", run_id, "--use-pinned-source"]).json;
  const fork = box.ok(["fork", run_id, "--json"]).json;
  for (const state of [resumed, fork]) {
    const read = (key) => box.ok([...actionArgs("material", state), "--section", key]).json.section;
    expect(read("requirements").markdown).toMatch(/^> A secret was removed.*Connect with \[REDACTED\]\.\n$/s);
    expect(read("outcome").title).toBe("About [REDACTED]");
    expect(state.pinned_source.requirements_revision).toBe(pinned_source.requirements_revision);
    expect(filesWithSecret(box, state.run_id)).toEqual([]);
  }

  box.ok(["stop", run_id]);
  expect(box.ok(["protocol", "resume", run_id, ...flags]).json.resume_operation).toBe("source_refreshed");
  expect(filesWithSecret(box, run_id)).toEqual([]);
});

test("a chapter at the size limit does not grow past it", () => {
  const box = new Sandbox();
  const { run_id } = box.start(
    "Export orders",
    ...sourceFlags(box, { texts: { outcome: "1234 ".repeat(52_000) } }),
  );
  redact(box, run_id, "1234");
  expect(box.ok(["status", run_id, "--section", "outcome"]).stdout).toContain("**** ****");
});

test("logs, drafts, originals and an interrupted append lose it too", () => {
  const box = new Sandbox();
  const { run_id } = runMentioning(box, SECRET);
  editJournal(box, run_id, (lines) => ["\n", ...lines]);
  repair(box, run_id, "--yes");
  appendFileSync(box.runPath(run_id, "log.jsonl"), JSON.stringify({ error: SECRET }).replace("<", "\\u003c"));
  writeFileSync(box.runPath(run_id, ".tmp-123"), "x".repeat(4 * 1024 * 1024 - 5) + SECRET);
  expect(redact(box, run_id).deleted_files).toEqual([".tmp-123", "journal.damaged-1.jsonl", "log.jsonl"]);
  expect(filesWithSecret(box, run_id)).toEqual([]);

  appendFileSync(box.runPath(run_id, "journal.jsonl"), `{"hash":"… ${SECRET}`);
  redact(box, run_id);
  expect(filesWithSecret(box, run_id)).toEqual([]);
});

test("a check's command and output lose it", () => {
  const box = new Sandbox();
  const { run_id } = box.start();
  box.ok(["check", "--", "echo", SECRET]);
  expect(redact(box, run_id).texts.map(({ field }) => field)).toEqual(["argv", "output_tail"]);
  expect(filesWithSecret(box, run_id)).toEqual([]);
});

describe("the part that was left where slipway cut", () => {
  const LONG = `${SECRET}-battery-staple`;

  test("an argument in the log goes", () => {
    const box = new Sandbox();
    const { run_id } = box.start();
    box.ok(["check", "--", "true", "x".repeat(180) + LONG]);
    expect(runFiles(box, run_id)["log.jsonl"]).toContain(`${SECRET}-…`);
    redact(box, run_id, LONG);
    expect(filesWithSecret(box, run_id)).toEqual([]);
  });

  test.each([[[]], [["unrelated"]]])("a check's output goes, after the redaction of %j", (earlier) => {
    const box = new Sandbox();
    const { run_id } = box.start();
    const output = `battery-staple-${SECRET}${" unrelated".padEnd(16 * 1024 - SECRET.length, ".")}`;
    box.ok(["check", "--", "cat", box.input("output.txt", output)]);
    for (const secret of earlier) redact(box, run_id, secret);
    expect(filesWithSecret(box, run_id)).toEqual(["journal.jsonl"]);
    expect(redact(box, run_id, `battery-staple-${SECRET}`).found).toBe(true);
    expect(filesWithSecret(box, run_id)).toEqual([]);
    expectVerified(box, run_id);
  });

  test("a brief goes", () => {
    const box = new Sandbox();
    const { run_id } = box.start();
    box.ok(["done", "--then", "implement", "-m", "x".repeat(MAX_BRIEF - 20) + LONG]);
    redact(box, run_id, LONG);
    expect(filesWithSecret(box, run_id)).toEqual([]);
    expectVerified(box, run_id);
  });

  test("is not looked for in a text that is whole", () => {
    const box = new Sandbox();
    const { run_id } = box.start("staple the Correct");
    box.ok(["check", "--", "echo", "staple the Correct"]);
    expect(redact(box, run_id, LONG).found).toBe(false);
  });
});

test.each([
  ["csv-export", "csv-export"],
  ["use-correct-horse-9-now", "use-redacted"],
  ["use.Correct_Horse", "use-redacted"],
])("the slug %s, given with --slug, is afterwards %s", (given, left) => {
  const box = new Sandbox();
  const { run_id } = box.start(`Use ${SECRET}`, "--slug", given);
  redact(box, run_id);
  expect(box.ok(["status", left, "--json"]).json.id).toBe(run_id);
  expect(filesWithSecret(box, run_id)).toEqual([]);
});

describe("a destructive scope", () => {
  function asked(box, request) {
    const paused = box.submit(box.submit(box.start(), suggesting("implement")), request);
    const scope = request.pause.destructive_request.scope_sha256;
    return [
      paused.run_id,
      [...actionArgs("answer", paused), "--confirm-destructive", "--scope-sha256"],
      scope,
    ];
  }

  test("that held it cannot be confirmed by its zeroed digest", () => {
    const box = new Sandbox();
    const [id, confirm] = asked(box, askingToDestroy(`db://${SECRET}`));
    expect(redact(box, id).state).toBe("stopped");
    expect(box.slipway([...confirm, ZEROS]).code).toBe(3);
  });

  test("that held it loses its grant, its digest and that of the confirmation", () => {
    const box = new Sandbox();
    const [id, confirm, scope] = asked(box, askingToDestroy(`db://${SECRET}`));
    box.ok([...confirm, scope]);
    redact(box, id);
    const { state, destructive_grant, answers } = box.status(id);
    expect([state, destructive_grant, answers[0].payload_sha256]).toEqual(["stopped", undefined, ZEROS]);
    expect(Object.values(runFiles(box, id)).join("")).not.toContain(scope);
  });

  test("that did not hold it can still be confirmed", () => {
    const box = new Sandbox();
    const [id, confirm, scope] = asked(box, { ...askingToDestroy(), summary: SECRET });
    redact(box, id);
    expect(box.ok([...confirm, scope]).json.action.destructive_authorization.scope_sha256).toBe(scope);
  });
});

test("it says where it cannot reach", () => {
  const box = new Sandbox();
  box.write("tr0ub4dor.txt", "");
  const { run_id } = box.start("Use tr0ub4dor", "--checkpoint");
  const fork = box.ok(["fork", run_id, "--json"]).json;
  const report = redact(box, run_id, "tr0ub4dor");
  expect(placesOf(report)).toEqual(["sealed_fields", "other_runs", "checkpoints", "digests", "copies"]);
  expect(report.out_of_reach[1].detail).toEndWith(fork.run_id);
});

test("more cleaned text than one record holds is spread over several", () => {
  const box = new Sandbox();
  let state = box.start();
  const fields = { observations: [SECRET + "x".repeat(900_000)], ...suggesting("clarify") };
  for (let step = 0; step < 5; step++) state = box.submit(state, fields);
  redact(box, state.run_id);
  expect(journalLines(box, state.run_id).length).toBeGreaterThan(7);
  expect(filesWithSecret(box, state.run_id)).toEqual([]);
  expectVerified(box, state.run_id);
});

describe("the secret", () => {
  const box = new Sandbox();
  const { run_id } = box.start("Deploy with\r\n    pässwörd-один\r\n    second-line\r\nnow");
  const restore = savepoint(box.base);
  const fromFile = (content) => [
    "redact",
    run_id,
    "--json",
    "--secret-file",
    box.input("secret.txt", content),
  ];
  const CLEAN = "pässwörd-один\nsecond-line";

  test.each([
    ["as it is", CLEAN],
    ["with a byte order mark and CRLF", `\ufeff${CLEAN.replace("\n", "\r\n")}\r\n`],
    ["with blank lines and spaces", `\n\n  ${CLEAN.replace("\n", " \t\n\n")}\u00a0\n\n`],
    ["decomposed", CLEAN.normalize("NFD")],
  ])("is found when its file is saved %s", (_, content) => {
    restore();
    box.ok(fromFile(content));
    expect(box.status(run_id).goal).toBe("Deploy with\r\n    [REDACTED]\r\n    [REDACTED]\r\nnow");
  });

  test.each([
    ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le"), "UTF-16"],
    ["Latin-1", Buffer.from("pässwörd", "latin1"), "UTF-8"],
    ["blank", " \n", "is blank"],
    ["too short", "now\n", "at least 4 characters"],
    ["too long", "x".repeat(65 * 1024), "over the limit"],
  ])("is refused when it is %s", (_, content, cause) => {
    restore();
    const files = runFiles(box, run_id);
    expect(box.slipway(fromFile(content)).error).toMatchObject({
      exit_code: 2,
      message: expect.stringContaining(cause),
    });
    expect(runFiles(box, run_id)).toEqual(files);
  });

  test("is never taken from an argument, nor from two places", () => {
    expect(box.slipway(["redact", run_id, "second-line"]).code).toBe(2);
    expect(box.slipway([...fromFile(CLEAN), "--secret-stdin"]).error.code).toBe("secret_mode_conflict");
    expect(box.slipway(["redact", run_id, "--json"]).error.code).toBe("secret_required");
  });
});
