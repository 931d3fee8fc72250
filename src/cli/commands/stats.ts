import { awaitsTakeOver } from "../../engine/arrival.ts";
import type { Repository } from "../../engine/repository.ts";
import { usageError } from "../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { listKnownRuns, treeToday, worktreeOf } from "../../query/known-runs.ts";
import { type Measures, measureRun, statsReport, type Unavailable } from "../../reports/stats/report.ts";
import { pricesFor } from "../../reports/usage/prices.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { Run } from "../../run/run.ts";
import { finalTree } from "../../run/unresolved.ts";
import { defineCommand } from "../command.ts";
import { PRICES_FLAG, readUserPrices } from "../input/prices.ts";
import { parseSince } from "../input/since.ts";
import { SPECRUNNER_FLAG } from "../input/specrunner.ts";
import { textLine } from "../screen.ts";

export default defineCommand({
  description: "Compare Runs by duration, reviews, cost and outcome",
  examples: ["stats", "stats --since 30d --csv", "stats --specrunner specrunner --html stats.html"],
  args: {
    since: {
      type: "string",
      valueHint: "WHEN",
      description: "Only Runs created since a UTC day (2026-07-01), a time, or an age (12h, 7d, 4w)",
    },
    csv: { type: "boolean", description: "Print the rows as CSV" },
    html: {
      type: "string",
      valueHint: "FILE",
      description: "Write a self-contained page",
      completes: "path",
    },
    prices: PRICES_FLAG,
    specrunner: SPECRUNNER_FLAG,
  },
  async run(args, context) {
    if (args.csv && context.json) throw usageError("invalid_usage", "Choose one of --csv and --json.");
    const since = args.since === undefined ? Number.NEGATIVE_INFINITY : parseSince(args.since, Date.now());
    const user = readUserPrices(args.prices);
    const { all, unavailable } =
      args.specrunner === undefined
        ? await measureRuns(await context.repository())
        : await measureJobs(args.specrunner);
    const measured = all.filter(({ createdAt }) => Date.parse(createdAt) >= since);
    const entries = measured.flatMap(({ ledger }) => ledger.entries);
    const report = statsReport(measured, unavailable, await pricesFor(entries, user));

    let written: string | undefined;
    if (args.html !== undefined) {
      const { statsPage } = await import("../../reports/html/stats-page.ts");
      written = (await import("../write-page.ts")).writePage(args.html, statsPage(report));
    }
    if (args.csv || (written && !context.json))
      for (const { detail } of unavailable) (await import("../messages.ts")).messages.warn(textLine(detail));
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, ...report }),
      async prose(screen) {
        if (args.csv) return (await import("../prose/stats.ts")).statsCsv(report.runs);
        return written
          ? `Wrote ${textLine(written)}`
          : (await import("../prose/stats.ts")).describeStats(report, screen);
      },
    };
  },
});

interface Measured {
  all: Measures[];
  unavailable: Unavailable[];
}

async function measureRuns(repository: Repository): Promise<Measured> {
  const { runs, unavailable } = await listKnownRuns(repository);
  // Any number of Runs can share a worktree, whose tree is costly to compute.
  const trees = new Map<string, Tree | null>();
  async function treeOf(run: Run): Promise<Tree | null> {
    if (run.state === "ended") return finalTree(run);
    // A fetched Run may name a worktree of ours, and still has none here.
    if (run.checks.runs.length === 0 || awaitsTakeOver(repository, run)) return null;
    const place = `${run.workspace.id} ${run.mark}`;
    if (!trees.has(place)) trees.set(place, await treeToday(await worktreeOf(repository, run), run));
    return trees.get(place) ?? null;
  }
  const all: Measures[] = [];
  for (const { run, records } of runs) all.push(measureRun(run, records, await treeOf(run)));
  return { all, unavailable };
}

async function measureJobs(directory: string): Promise<Measured> {
  const { jobs, unavailable } = (await import("../../compat/specrunner/find.ts")).listJobs(directory);
  return { all: jobs.map((await import("../../compat/specrunner/job.ts")).measureJob), unavailable };
}
