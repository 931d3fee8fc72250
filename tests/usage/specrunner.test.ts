import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { listJobs } from "../../src/compat/specrunner/find.ts";
import { forAll } from "../support/properties.ts";
import { Sandbox } from "../support/sandbox.ts";
import { jsonLines } from "./support.ts";

const at = (minute) => new Date(Date.UTC(2026, 2, 4, 10, minute)).toISOString();

const attempt = (step, from, to, verdict = "approved", findings = undefined) => ({
  type: "step-attempt",
  step,
  startedAt: at(from),
  endedAt: at(to),
  outcome: { verdict, toolResult: { findings } },
});

const invocation = (stepName, model, inputTokens, fields = {}) => ({
  command: "job",
  timestamp: at(1),
  stepName,
  modelUsage: {
    [model]: { inputTokens, outputTokens: 0, cacheReadInputTokens: 1e6, cacheCreationInputTokens: 0 },
  },
  ...fields,
});

/** Outside any Git repository, which reading jobs must not need. */
class Archive extends Sandbox {
  directory = join(this.base, "jobs");

  job(folder, { state = {}, events, usage } = {}) {
    const file = (name, content) => this.input(`jobs/changes/${folder}/${name}`, content);
    const whole = { jobId: `id-${folder}`, createdAt: at(0), status: "archived", unheardOf: [1], ...state };
    file("state.json", typeof state === "string" ? state : JSON.stringify(whole));
    if (events) file("events.jsonl", Array.isArray(events) ? jsonLines(events) : events);
    if (usage) file("usage.json", JSON.stringify({ commandInvocations: usage }));
  }

  ask(...args) {
    const rates = { input: 2, output: 0, cache_read: 0.5, cache_write: 0 };
    const prices = this.input("prices.json", JSON.stringify({ "gpt-x": rates, "claude-x": rates }));
    return this.slipway([...args, "--specrunner", this.directory, "--prices", prices], { cwd: this.base });
  }
}

function withTwoGenerations() {
  const archive = new Archive();
  archive.job("archive/2026-03-05-export", {
    state: {
      jobId: "newer",
      createdAt: at(1),
      _journal: {},
      reviewers: [{ name: "security" }, { name: "speed" }],
    },
    events: [
      { type: "transition", ts: at(0) },
      attempt("code-review", 2, 5, "needs-fix", [{}, {}]),
      attempt("security", 6, 12),
      attempt("speed", 5, 7, "skipped"),
      attempt("verification", 8, 9, "passed"),
      { type: "lineage", step: "security", ts: at(12), inputs: [{ path: "a.md", hash: null }], outputs: [] },
      '{"type":"step-att',
    ],
    usage: [
      invocation("code-review", "gpt-x", 3e6, { jobId: "newer" }),
      invocation("security", "claude-x-20260101", 3e6),
      invocation("verification", "", 0, { modelUsage: null }),
      invocation("design", "claude-x", 9e9, { jobId: "another" }),
    ],
  });
  archive.job("archive/2026-03-04-folder", {
    state: {
      jobId: "older",
      request: { slug: "export" },
      steps: { "spec-review": [attempt("", 3, 4)], design: [attempt("", 1, 2)] },
    },
    events: [{ type: "history" }],
    usage: [invocation("design", "claude-x", 0)],
  });
  return archive;
}

test("stats reads each generation of the format", () => {
  const archive = withTwoGenerations();
  archive.job("live", {
    state: { createdAt: at(2), status: "running", _journal: {}, steps: { design: [attempt("", 1, 2)] } },
  });
  archive.input("jobs/changes/not-a-job/usage.json", "{}");
  archive.input("jobs/changes/README.md", "");
  expect(archive.ask("stats", "--json").json).toMatchObject({
    runs: [
      {
        id: "older",
        slug: "export",
        date: "2026-03-04",
        duration_sec: 180,
        convergence: 1,
        cost_usd: 0.5,
        cost_complete: false,
        outcome: { findings: null },
      },
      {
        id: "newer",
        slug: "export",
        duration_sec: 600,
        convergence: 2,
        cost_usd: 11,
        cost_complete: true,
        outcome: { findings: 2 },
      },
      { slug: "live", state: "running", duration_sec: null, convergence: null, cost_usd: null },
    ],
    unavailable: [],
    summary: { run_count: 3, duration_sec_median: 390, convergence_mean: 1.5 },
  });
});

test("usage and show take a job's ID, its start, or the slug of the latest", () => {
  const archive = withTwoGenerations();
  expect(archive.ask("usage", "--json").json).toMatchObject({
    totals: { input: 5e6, cache_read: 3e6 },
    cost_usd: 11.5,
  });
  expect(archive.ask("usage", "old", "--json").json.entries).toMatchObject([
    { step: "design", cost_usd: 0.5 },
  ]);
  expect(archive.ask("show", "export", "--json").json).toMatchObject({
    run_id: "newer",
    torn_tail: true,
    timeline: ["code-review", "speed", "security", "verification"].map((step) => ({ step })),
    lineage: [{ step: "security", inputs: [{ path: "a.md", hash: null }] }],
    cost: { cost_usd: 11 },
  });
  expect(archive.ask("show", "newer").stdout).toMatch(
    /10:02:00 +code-review {2}\[needs-fix\] {2}3 min 00 s {2}2 findings\n/,
  );
  expect(archive.ask("show", "absent", "--json").error.code).toBe("run_not_found");
});

test("a job in two places is one row, from the later", () => {
  const archive = new Archive();
  archive.job("export", { state: { jobId: "same", status: "running", updatedAt: at(1) } });
  archive.job("archive/2026-03-04-export", { state: { jobId: "same", updatedAt: at(2) } });
  expect(archive.ask("stats", "--json").json.runs).toMatchObject([{ state: "archived" }]);
});

test("an unreadable job is listed with the cause, and stops nothing", () => {
  const archive = new Archive();
  const line = jsonLines([attempt("design", 1, 2)]);
  archive.job("a", { state: "{" });
  archive.job("b", { state: { createdAt: "soon" } });
  archive.job("c", { events: `${line}damage\n${line}` });
  archive.job("d", { events: Buffer.from(`\ufeff${line}`, "utf16le") });
  archive.job("e", { usage: [invocation("design", "m", -1)] });
  archive.job("f", { events: (line + line).replaceAll("\n", "\r") });
  archive.job("g", { usage: [invocation("design", "m", null)] });
  archive.job("windows", { events: `\ufeff${line}\n${line}`.replaceAll("\n", "\r\n") });
  const { code, json } = archive.ask("stats", "--json");
  expect([code, json.runs]).toMatchObject([0, [{ slug: "windows", duration_sec: 60 }]]);
  expect(json.unavailable.map(({ detail }) => detail)).toEqual(
    [
      "state.json is not valid JSON",
      "createdAt must be a time",
      "line 2 is not a JSON object",
      "events.jsonl is UTF-16",
      "inputTokens must be a whole number",
      "with CR alone",
      "inputTokens must be a whole number",
    ].map((cause) => expect.stringContaining(cause)),
  );
  expect(archive.ask("show", "c", "--json")).toMatchObject({ code: 3, error: { code: "job_unreadable" } });
  expect(archive.slipway(["stats", "--specrunner", ".", "--json"]).error.code).toBe("specrunner_not_found");
});

test("no value of any field makes the listing throw", async () => {
  const archive = new Archive();
  const spoiled = (keys) =>
    fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 3 }), { maxKeys: 2 });
  const state = spoiled(["jobId", "createdAt", "updatedAt", "request", "reviewers", "steps"]);
  const event = spoiled(["step", "startedAt", "endedAt", "outcome"]);
  await forAll(
    [state, event, spoiled(["timestamp", "modelUsage"])],
    (state, event, used) => {
      archive.job("any", {
        state,
        events: [{ ...attempt("design", 1, 2), ...event }],
        usage: [invocation("design", "m", 1, used)],
      });
      const { jobs, unavailable } = listJobs(archive.directory);
      expect(jobs.length + unavailable.length).toBe(1);
    },
    200,
  );
});

test("a job's text stays text in a terminal, a page and a spreadsheet", () => {
  const archive = new Archive();
  const text = '=1+1;@x,"<script>\x1b[2J\u202e\nTotal';
  archive.job("any", {
    state: { jobId: text, status: text, branch: text, step: text, request: { slug: text } },
    events: [
      attempt(text, 1, 2, text),
      { type: "lineage", step: text, inputs: [{ path: text, hash: text }] },
    ],
    usage: [invocation(text, text, 1, { command: text }), invocation(text, "claude-x", 1)],
  });
  for (const args of [
    ["stats"],
    ["stats", "--csv"],
    ["usage"],
    ["usage", "--by=run"],
    ["usage", "=1"],
    ["show", "=1"],
  ]) {
    const { stdout } = archive.ask(...args);
    expect(stdout).toContain("<script>\\u001b[2J\\u202e");
    expect([...stdout].filter((character) => "\x1b\u202e".includes(character))).toEqual([]);
  }
  const [, row] = archive.ask("stats", "--csv").stdout.split("\r\n");
  expect(row).toStartWith(`"'=1+1;'@x,""<script>\\u001b[2J\\u202e Total",`);
  const page = join(archive.base, "page.html");
  for (const args of [["stats"], ["show", "=1"]]) {
    archive.ask(...args, "--html", page);
    expect(readFileSync(page, "utf8")).toContain("&lt;script&gt;");
    expect(readFileSync(page, "utf8")).not.toContain("<script");
  }
});
