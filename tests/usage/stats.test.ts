import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { readHistory } from "../../src/engine/load.ts";
import { findWorkspace, openRepository } from "../../src/engine/repository.ts";
import { measureRun } from "../../src/reports/stats/report.ts";
import { asking, suggesting } from "../support/outcomes.ts";
import { actionArgs } from "../support/sandbox.ts";
import { onTerminal } from "../support/terminal.ts";
import { UsageSandbox } from "./support.ts";

const stats = (sandbox, ...flags) => sandbox.ok(["stats", "--json", ...flags]).json;

/** A Run whose current Action is a Review. */
function toReview(sandbox, goal) {
  const implementing = sandbox.submit(sandbox.start(goal), suggesting("implement"));
  sandbox.write("export.ts", goal);
  return sandbox.submit(implementing);
}

test("over no Run, every figure is null", () => {
  expect(stats(new UsageSandbox())).toMatchObject({
    runs: [],
    unavailable: [],
    summary: {
      run_count: 0,
      cost_usd_total: null,
      cost_usd_median: null,
      duration_sec_median: null,
      convergence_mean: null,
    },
  });
});

test("rows and a summary that leaves out what is unknown, and lists what is damaged", () => {
  const sandbox = new UsageSandbox();
  const findings = [{ location: "export.ts", summary: "No header row", detail: "Importers need one." }];
  const reviewed = toReview(sandbox, "Reviewed");
  sandbox.finish(
    sandbox.submit(reviewed, { review: { result: "findings_reported", findings, uncertainties: [] } }),
  );
  const skipped = toReview(sandbox, "Skipped");
  sandbox.finish(sandbox.ok(actionArgs("skip", skipped)).json);
  sandbox.start("Untouched");
  const damaged = sandbox.start("Damaged");
  for (const [state, cost] of [
    [reviewed, 1],
    [skipped, 4],
    [damaged, 100],
  ])
    sandbox.record(state, { model: "m", input: 1, output: 1, cost });
  writeFileSync(sandbox.runPath(damaged.run_id, "journal.jsonl"), "damage\n");

  const { runs, unavailable, summary } = stats(sandbox);
  expect(runs).toMatchObject([
    {
      id: reviewed.run_id,
      slug: "reviewed",
      state: "ended",
      convergence: 1,
      cost_usd: 1,
      cost_complete: false,
      outcome: { findings: 1 },
    },
    {
      slug: "skipped",
      convergence: 0,
      cost_usd: 4,
      outcome: { checks: null, findings: null, unfinished: false },
    },
    { slug: "untouched", state: "active", duration_sec: null, active_sec: null, cost_usd: null },
  ]);
  expect(unavailable).toMatchObject([{ id: damaged.run_id, code: "run_journal_invalid" }]);
  expect(summary).toMatchObject({
    run_count: 3,
    cost_usd_total: 5,
    cost_usd_median: 2.5,
    convergence_mean: 1 / 3,
    cost_complete: false,
    denominators: { cost_usd_total: 2, cost_usd_median: 2, duration_sec_median: 2, convergence_mean: 3 },
  });
  expect(summary.duration_sec_median).toBeCloseTo((runs[0].duration_sec + runs[1].duration_sec) / 2, 6);
  const { stdout } = sandbox.ok(["stats"]);
  expect(stdout).toMatch(/^Total cost +\$5\.00\+ +over 2 of 3 Runs$/m);
  expect(stdout).toMatch(/^Median cost +\$2\.50\+ /m);
  expect(stdout).toMatch(new RegExp(`^Unavailable: .*${damaged.run_id}`, "m"));
});

test("a Run that cannot be read makes the total partial, as in usage, but not the median", () => {
  const sandbox = new UsageSandbox();
  const states = [sandbox.start("Whole"), sandbox.start("Damaged")];
  for (const state of states) sandbox.record(state, { model: "m", input: 1, output: 1, cost: 1 });
  expect(stats(sandbox).summary.cost_complete).toBe(true);
  writeFileSync(sandbox.runPath(states[1].run_id, "journal.jsonl"), "damage\n");
  expect([stats(sandbox).summary.cost_complete, sandbox.usage().cost_complete]).toEqual([false, false]);
  expect(sandbox.ok(["stats"]).stdout).toMatch(/^Total cost +\$1\.00\+ .*\nMedian cost +\$1\.00 /m);
});

test("active time leaves out pauses and stops, and nothing after the last Action counts", async () => {
  const sandbox = new UsageSandbox();
  const state = sandbox.start();
  sandbox.submit(state, asking());
  sandbox.ok(["answer", "Commas"]);
  sandbox.ok(["stop"]);
  sandbox.finish(sandbox.ok(["protocol", "resume", state.run_id]).json);
  sandbox.record(state, { model: "m", input: 1, output: 1 });

  const { run, records } = await readHistory(openRepository(await findWorkspace(sandbox.root)), state.run_id);
  // Started, asked, answered, stopped, resumed, oriented, ended, usage recorded.
  const seconds = [0, 1, 101, 103, 1103, 1107, 1115, 9000];
  expect(records).toHaveLength(seconds.length);
  const retimed = records.map((record, index) => ({
    ...record,
    at: new Date(seconds[index] * 1000).toISOString(),
  }));
  expect(measureRun(run, retimed, null)).toMatchObject({ durationMs: 1_115_000, activeMs: 15_000 });
});

test("the outcome has the checks, on today's tree while the Run is live, and work left undone", () => {
  const sandbox = new UsageSandbox();
  const state = sandbox.submit(sandbox.start(), suggesting("implement"));
  const outcome = () => stats(sandbox).runs[0].outcome;
  sandbox.ok(["check", "--", "git", "--version"]);
  expect(outcome()).toMatchObject({ checks: "passed", unfinished: false });
  sandbox.write("export.ts", "edited");
  const implementation = {
    result: "partial",
    files_changed: [],
    activities: [],
    uncertainties: [],
    attempts: 1,
  };
  sandbox.submit(state, { status: "partial", implementation });
  expect(outcome()).toMatchObject({ checks: "stale", unfinished: true });
});

test("--since takes a day, a time or an age, and nothing else", () => {
  const sandbox = new UsageSandbox();
  sandbox.start("Earlier");
  const between = new Date().toISOString();
  sandbox.start("Later");
  const slugs = (since) => stats(sandbox, "--since", since).runs.map((row) => row.slug);
  expect([between, "1h", "2999-01-01"].map(slugs)).toEqual([["later"], ["earlier", "later"], []]);
  for (const bad of ["2026-02-30", "2026-13-01", "2026-01-01T09:00", "yesterday", ""])
    expect(sandbox.slipway(["stats", "--json", "--since", bad]).error.code).toBe("invalid_usage");
});

test("--csv and --html carry the rows", () => {
  const sandbox = new UsageSandbox();
  const state = sandbox.start();
  sandbox.record(state, { model: "=model", input: 1, output: 1 });
  const [{ date }] = stats(sandbox).runs;
  expect(sandbox.ok(["stats", "--csv"]).stdout).toBe(
    "id,slug,date,state,duration_sec,active_sec,convergence,cost_usd,cost_complete,unpriced_models,checks,findings,unfinished\r\n" +
      `${state.run_id},add-a-csv-export,${date},active,,,0,,false,'=model,,,false\r\n`,
  );
  expect(sandbox.slipway(["stats", "--csv", "--json"]).code).toBe(2);
  const page = sandbox.input("stats.html", "");
  sandbox.ok(["stats", "--html", page]);
  expect(readFileSync(page, "utf8")).toContain("add-a-csv-export");
});

test("in 80 columns, the tables of stats and usage neither wrap nor lose a column", async () => {
  const sandbox = new UsageSandbox();
  const state = sandbox.start("Add a CSV export");
  sandbox.record(state, { model: "claude-opus-5-6", input: 12_000, output: 3400, "cache-read": 1e6 });
  for (const [args, row] of [
    [["stats"], / active .* \$0\.3160\n {2}add-a-csv-export\n/],
    [
      ["usage", state.run_id],
      /\norient +claude-opus-5-6 +12,000 .* \$0\.3160\n {2}[\d: -]{19}, usage record\n/,
    ],
  ]) {
    const { shown } = await onTerminal(sandbox, args, { env: { NO_COLOR: "1" }, columns: 80 });
    expect(shown).toMatch(row);
    const table = shown.split("\n\n").find((block) => block.includes("COST"));
    expect(table.split("\n").filter((line) => line.length > 80)).toEqual([]);
  }
});
