// Statistics over all Runs, or over SpecRunner's jobs.
import { awaitsTakeOver } from "../engine/arrival.ts";
import type { Repository } from "../engine/repository.ts";
import {
  type Measures,
  measureRun,
  type StatsReport,
  statsReport,
  type Unavailable,
} from "../reports/stats/report.ts";
import { pricesFor, type UserPrices } from "../reports/usage/prices.ts";
import type { Tree } from "../run/events/audit.ts";
import type { Run } from "../run/run.ts";
import { listKnownRuns, needsCurrentTree, type RunSource, treeToday, worktreeOf } from "./known-runs.ts";
import { runLedgerToday } from "./run-ledger.ts";

/** `since` leaves out the Runs created before that time, in milliseconds. */
export async function readStats(
  source: RunSource,
  userPrices: UserPrices,
  since = -Infinity,
): Promise<StatsReport> {
  const { all, unavailable } = await ("specrunner" in source
    ? measureJobs(source.specrunner)
    : measureRuns(source));
  const measured = all.filter(({ createdAt }) => Date.parse(createdAt) >= since);
  const entries = measured.flatMap(({ ledger }) => ledger.entries);
  return statsReport(measured, unavailable, await pricesFor(entries, userPrices));
}

interface Measured {
  all: Measures[];
  unavailable: Unavailable[];
}

async function measureRuns(repository: Repository): Promise<Measured> {
  const { runs, unavailable } = await listKnownRuns(repository);
  // Any number of Runs can share a worktree, whose tree is costly to compute.
  const trees = new Map<string, Tree | null>();
  async function treeOf(run: Run): Promise<Tree | null> {
    if (run.state === "ended") return run.finalTree;
    // A fetched Run has no worktree here until it is relocated, even if its paths match one.
    if (!needsCurrentTree(run) || awaitsTakeOver(repository, run)) return null;
    const place = `${run.workspace.id} ${run.mark}`;
    if (!trees.has(place)) trees.set(place, await treeToday(await worktreeOf(repository, run), run));
    return trees.get(place) ?? null;
  }
  const all: Measures[] = [];
  for (const { run, records } of runs)
    all.push(measureRun(run, records, await treeOf(run), await runLedgerToday(repository, { run, records })));
  return { all, unavailable };
}

async function measureJobs(directory: string): Promise<Measured> {
  const { jobs, unavailable } = (await import("../compat/specrunner/find.ts")).listJobs(directory);
  return { all: jobs.map((await import("../compat/specrunner/job.ts")).measureJob), unavailable };
}
