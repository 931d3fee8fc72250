import { describe, expect, test } from "bun:test";
import { appendFileSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { askingToDestroy } from "../support/destructive.ts";
import { changeEnvelope, chapterText, sourceFlags } from "../support/envelopes.ts";
import { asking, outcomeFor, suggesting } from "../support/outcomes.ts";
import { actionArgs, BINARY, Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { GoRecorder, goLine } from "./go-journal.ts";
import { eventsOfType, expectVerified, filesWithSecret, redact, repair, runFiles, SECRET } from "./runs.ts";

const stop = (go) => go.apply("run_stopped", ["stop", go.id, "--json"]);
const resume = (go, type, ...flags) => go.apply(type, ["protocol", "resume", go.id, ...flags]);
const answer = (go, ...flags) => go.apply("answer_recorded", [...actionArgs("answer", go.state), ...flags]);

function amended(box) {
  const go = new GoRecorder(box, "Export orders", ...sourceFlags(box)).submit(asking());
  const parent = stop(answer(go, "--text", "Commas")).state.pinned_source.requirements_revision;
  return resume(go, "source_candidate_created", ...sourceFlags(box, { revision: 1, parent }));
}

const choose = (go, type, choice) =>
  resume(go, type, "--source-choice", choice, "--candidate", go.state.source_candidate.candidate_id);

const HISTORIES = {
  "that changed a file and ended": (box) => {
    const go = new GoRecorder(box).submit({ observations: ["<b> & 日本語"], ...suggesting("implement") });
    box.write("export.ts", "export {};\n");
    const activities = [{ kind: "test", command: "make", exit_code: 1, summary: "Failed" }];
    const implementation = { ...outcomeFor(go.state).implementation, activities, uncertainties: ["Dates"] };
    const findings = [{ location: "export.ts:1", summary: "Empty", detail: "It exports nothing" }];
    return go
      .submit({ implementation, known_issues: ["Slow"] })
      .submit({ review: { result: "findings_reported", findings, uncertainties: [] } })
      .submit();
  },
  "with a superseded answer": (box) => {
    const go = new GoRecorder(box).submit(asking());
    const supersedes_answer_action_id = go.state.action.action_id;
    answer(go, "--text", "Commas").submit({ pause: { ...asking().pause, supersedes_answer_action_id } });
    return answer(go, "--text", "Tabs").submit(asking());
  },
  "that holds a grant": (box) => {
    const request = askingToDestroy();
    const go = new GoRecorder(box).submit(suggesting("implement")).submit(request);
    return answer(
      go,
      "--confirm-destructive",
      "--scope-sha256",
      request.pause.destructive_request.scope_sha256,
    );
  },
  "that spent its budget, skipped and stopped": (box) => {
    const go = new GoRecorder(box, "Tidy up", "--budget", "1").submit(suggesting("implement"));
    resume(go, "run_resumed");
    return stop(go.apply("action_skipped", actionArgs("skip", go.state)));
  },
  "with a pending candidate": amended,
  "that adopted a candidate": (box) => choose(amended(box), "source_amended", "adopt"),
  "that refreshed, and kept its Issue over an invalid one": (box) => {
    const go = new GoRecorder(box, "Export orders", ...sourceFlags(box));
    const envelope = (fields) => box.input("issue.json", JSON.stringify({ ...changeEnvelope(), ...fields }));
    resume(stop(go), "source_refresh_skipped", "--use-pinned-source");
    resume(stop(go), "source_refreshed", "--source-file", envelope({ title: "Renamed" }));
    resume(stop(go), "source_candidate_created", "--source-file", envelope({ body: "No marker" }));
    return choose(go, "source_pinned", "pinned");
  },
};

describe("status is the Go tool's own, in place and after a migration, of a Run", () => {
  test.each(Object.keys(HISTORIES))("%s", (name) => {
    const box = new Sandbox();
    const go = HISTORIES[name](box).install();
    const before = runFiles(box, go.id);
    expect(go.read()).toEqual(go.status);
    expect(box.ok(["migrate", go.id, "--dry-run"]).stdout).toContain("Would migrate");
    expect(runFiles(box, go.id)).toEqual(before);

    expect(box.ok(["migrate", go.id]).stderr).toContain("The Go tool cannot open");
    expect(go.read()).toEqual(go.status);
    expect(runFiles(box, go.id)["journal.go.jsonl"]).toBe(before["journal.jsonl"]);
    expectVerified(box, go.id);
  });
});

test("reports read it in place, and a mutation is refused with the way on", () => {
  const box = new Sandbox();
  const go = amended(box).install();
  const before = runFiles(box, go.id);
  expect(box.ok(["status", "export-orders", "--section", "outcome"]).stdout).toContain(
    chapterText("outcome"),
  );
  expect(box.ok(["show", go.id]).stdout).toContain("Commas");
  box.ok(["usage", go.id]);
  box.ok(["stats"]);
  for (const args of [
    ["stop", go.id],
    ["redact", go.id],
  ]) {
    expect(box.slipway([...args, "--json"], { input: "Commas" }).error).toMatchObject({
      code: "run_needs_migration",
      message: expect.stringContaining(`slipway migrate ${go.id}`),
    });
  }
  expect(runFiles(box, go.id)).toEqual(before);
});

describe("a migrated Run that began in a dirty tree", () => {
  const EDITS = {
    "sees no change if there is none": [() => {}, "summarize"],
    "sees none in a file that was only touched": [(box) => box.write("notes.txt", "Mine\n"), "summarize"],
    "sees an edit of the same size": [(box) => box.write("notes.txt", "Ours\n"), "review"],
    "sees an edit between the samples of a large file": [
      (box) =>
        writeFileSync(`${box.root}/large.bin`, Buffer.alloc(100_000, 0).fill(1, 99_999), { flag: "r+" }),
      "review",
    ],
  };
  test.each(Object.keys(EDITS))("%s", (name) => {
    const box = new Sandbox();
    box.write("notes.txt", "Mine\n");
    truncateSync(box.write("large.bin", ""), 17 * 1024 * 1024);
    rmSync(`${box.root}/README.md`);
    box.git("init", "--quiet", "nested");
    const go = new GoRecorder(box).install();
    box.ok(["migrate", go.id]);
    const [edit, next] = EDITS[name];
    edit(box);
    expect(box.submit(go.state).action.kind).toBe(next);
  });
});

test("a look at Git that found nothing new is still recorded, and a Review takes none", () => {
  const box = new Sandbox();
  const go = HISTORIES["that changed a file and ended"](box).install();
  box.ok(["migrate", go.id]);
  expect(eventsOfType(box, go.id, "git_observed").map(({ changed, git }) => [changed, Boolean(git)])).toEqual(
    [
      [false, false],
      [true, true],
      [true, false],
    ],
  );
});

test("a retry of the Go tool's last submit is still recognised after the migration", () => {
  const box = new Sandbox();
  const go = new GoRecorder(box);
  const first = go.state;
  go.submit(suggesting("implement")).install();
  box.ok(["migrate", go.id]);
  expect(box.submit(first, suggesting("implement")).action).toEqual(go.status.current_action);
});

test("blank lines, a whole last line without its line feed, and an interrupted one are all read", () => {
  const go = new GoRecorder(new Sandbox()).submit(suggesting("implement"));
  const [first, second] = go.lines;
  for (const journal of [
    `${first}\n\n${second}\n`,
    first + second.trimEnd(),
    first + second + second.slice(0, 50),
  ]) {
    expect(go.install(journal).read()).toEqual(go.status);
  }
});

test("the current Action that an older writer left on a stopped Run is hidden", () => {
  const go = stop(new GoRecorder(new Sandbox()));
  expect(go.lines[1]).toContain('"current_action_set":true,');
  go.install(go.lines[0] + go.lines[1].replace('"current_action_set":true,', ""));
  expect(go.read()).toEqual(go.status);
});

test("an exit code past what a double holds keeps every digit", () => {
  const box = new Sandbox();
  const go = HISTORIES["that changed a file and ended"](box);
  go.install(go.lines.join("").replaceAll('"exit_code":1,', '"exit_code":-9007199254740993,'));
  box.ok(["migrate", go.id]);
  expect(box.ok(["status", go.id, "--json"]).stdout).toContain('"exit_code":-9007199254740993,');
});

describe("a damaged one is named by line, is not migrated, and can be repaired", () => {
  const DAMAGE = {
    "is not JSON": (line) => line.slice(1),
    "holds record 7": (line) => line.replace('"sequence":2', '"sequence":7'),
    "is not a record of the Go tool's (at type)": (line) => line.replace("outcome_submitted", "other"),
    "belongs to another Run": (line) => line.replace('"run_id":"', '"run_id":"x'),
  };
  test.each(Object.keys(DAMAGE))("line 2 %s", (problem) => {
    const box = new Sandbox();
    const go = stop(new GoRecorder(box).submit(suggesting("implement")));
    go.install(go.lines.with(1, DAMAGE[problem](go.lines[1])).join(""));
    const before = runFiles(box, go.id);
    expect(box.slipway(["status", go.id]).error.message).toContain(`line 2 ${problem}`);
    expect(box.slipway(["migrate", go.id, "--json"]).error.message).toContain(`slipway repair ${go.id}`);
    expect(runFiles(box, go.id)).toEqual(before);

    const { original, ...report } = repair(box, go.id, "--yes");
    expect(report).toMatchObject({ kept_records: 1, lost_records: 2, state: "stopped" });
    expect(readFileSync(original, "utf8")).toBe(before["journal.jsonl"]);
    expect(box.ok(["protocol", "resume", go.id]).json.action.kind).toBe("orient");
  });
});

test("--all converts every Go Run, goes on past one that fails, and leaves ours alone", () => {
  const box = new Sandbox();
  const ours = box.start().run_id;
  const [good, bad] = [new GoRecorder(box).install(), new GoRecorder(box).install()];
  appendFileSync(bad.path, "{}\n");
  const before = runFiles(box, ours);

  const { code, json } = box.slipway(["migrate", "--all", "--json"]);
  expect(code).toBe(3);
  expect(Object.fromEntries(json.runs.map(({ run_id, result }) => [run_id, result]))).toEqual({
    [good.id]: "migrated",
    [bad.id]: "failed",
  });
  expect(box.ok(["migrate", ours, "--json"]).json.runs[0].result).toBe("already_migrated");
  expect(runFiles(box, ours)).toEqual(before);
  expect(box.slipway(["migrate"]).code).toBe(2);
  expect(box.slipway(["migrate", ours, "--all"]).code).toBe(2);
});

test("a redaction reaches its contexts, its summary, the digest of what it cut, and its original", () => {
  const box = new Sandbox();
  const go = new GoRecorder(box, `Log in with ${SECRET}`).submit({ summary: `Found ${SECRET}` }).submit();
  const cut = "c0ffee".padEnd(64, "0");
  go.install(go.lines.join("").replace(/Step 1, orient \(completed\): Found [^"]*/g, `Fou [cut, ${cut}]`));
  box.ok(["migrate", go.id]);
  expect(runFiles(box, go.id)["journal.jsonl"]).toContain(cut);

  expect(redact(box, go.id).deleted_files).toEqual(["journal.go.jsonl"]);
  expect(filesWithSecret(box, go.id)).toEqual([]);
  expect(runFiles(box, go.id)["journal.jsonl"]).not.toContain(cut);
  const { summary, actions } = box.status(go.id);
  expect(summary).toContain("Found [REDACTED]");
  expect(actions[1].action.context).toContain("Found [REDACTED]");
});

testWith("time")("a journal of 150 MB migrates in under 300 MB of memory", () => {
  const box = new Sandbox();
  const go = new GoRecorder(box, "Go round and round", "--budget", "1000").install();
  const { updated_at, current_action } = go.status;
  let action = current_action;
  let count = 1;
  for (; statSync(go.path).size < 150e6; count++) {
    const done = {
      action,
      outcome: outcomeFor({ action }, suggesting("clarify")),
      outcome_payload_sha256: "",
    };
    const context = `- Step ${count} reported “this”.\n`.repeat(4000).slice(0, 110_000);
    action = {
      ...action,
      action_id: crypto.randomUUID(),
      kind: "clarify",
      context,
      remaining_budget: 999 - count,
    };
    const data = {
      ...{ event_version: 2, contract_version: 2, run_id: go.id, updated_at },
      ...{ remaining_budget: action.remaining_budget, current_action_set: true, current_action: action },
      action_updates: [
        { index: count - 1, record: done },
        { index: count, record: { action } },
      ],
    };
    appendFileSync(go.path, goLine(count + 1, "outcome_submitted", data));
  }

  // Linux counts this process's own memory in the peak of a child, so a small parent has to measure it.
  const done = box.ok(["migrate", go.id, "--json"], { via: ["time", "--format=%M"], program: [BINARY] });
  expect(JSON.parse(done.stdout).runs[0]).toMatchObject({ result: "migrated", records: count });
  expect(Number(done.stderr) * 1024).toBeWithin(10e6, 300e6);
  expect(box.ok(["protocol", "skip", "--run", go.id, "--action", action.action_id]).json.state).toBe(
    "active",
  );
});
