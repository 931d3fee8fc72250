// The tokens and cost of one Run or of all. The results are printed as JSON just as they are.

import type { Unavailable } from "../reports/stats/report.ts";
import {
  type CostReport,
  costOf,
  priceSources,
  roundUsd,
  type Subtotal,
  subtotalsBy,
  type TokenTotals,
  totalsOf,
  totalsWithCost,
} from "../reports/usage/cost.ts";
import { type Ledger, ledgerOf, type UsageEntry } from "../reports/usage/ledger.ts";
import { type Price, type Prices, priceOf, pricesFor, type UserPrices } from "../reports/usage/prices.ts";
import type { Run } from "../run/run.ts";
import { listKnownRuns, type RunSource, readKnownRun } from "./known-runs.ts";

export const GROUPINGS = ["model", "day", "run", "step"] as const;
export type Grouping = (typeof GROUPINGS)[number];

interface RunLedger {
  id: string;
  slug: string;
  ledger: Ledger;
}

export interface EntryRow extends Pick<UsageEntry, "at" | "command" | "basis" | "step" | "agent" | "model"> {
  action_id: string | null;
  tokens: TokenTotals;
  cost_usd: number | null;
  /** Whose price it is. */
  price_basis: Price["basis"] | null;
}

interface GroupRow extends Subtotal {
  /** The model, the UTC day, the Run's ID or the step. */
  key: string | null;
  /** Only when grouped by Run. */
  slug?: string;
}

export interface UsageReport extends Omit<CostReport, "tokens" | `by_${string}`> {
  by: Grouping;
  groups: GroupRow[];
  /** Each is null if there is no entry. */
  totals: Record<keyof TokenTotals, number | null>;
}

export async function usageOfRun(source: RunSource, reference: string, by: Grouping, userPrices: UserPrices) {
  const one =
    "specrunner" in source
      ? (await specrunner()).findJob(source.specrunner, reference)
      : withLedger((await readKnownRun(source, reference)).run);
  const { id, slug, ledger } = one;
  const prices = await pricesFor(ledger.entries, userPrices);
  return { run_id: id, slug, entries: entryRows(ledger, prices), ...usageReport([one], by, prices) };
}

export async function usageOfAll(source: RunSource, by: Grouping, userPrices: UserPrices) {
  const { runs, unavailable } = await listLedgers(source);
  const prices = await pricesFor(
    runs.flatMap(({ ledger }) => ledger.entries),
    userPrices,
  );
  const report = usageReport(runs, by, prices);
  const withoutUsage = runs.filter(({ ledger }) => ledger.entries.length === 0).length;
  report.cost_complete &&= withoutUsage === 0 && unavailable.length === 0;
  return { run_count: runs.length, runs_without_usage: withoutUsage, ...report, unavailable };
}

const specrunner = () => import("../compat/specrunner/find.ts");

const withLedger = (run: Run): RunLedger => ({ id: run.id, slug: run.slug, ledger: ledgerOf(run) });

async function listLedgers(source: RunSource): Promise<{ runs: RunLedger[]; unavailable: Unavailable[] }> {
  if ("specrunner" in source) {
    const { jobs, unavailable } = (await specrunner()).listJobs(source.specrunner);
    return { runs: jobs, unavailable };
  }
  const { runs, unavailable } = await listKnownRuns(source);
  return { runs: runs.map(({ run }) => withLedger(run)), unavailable };
}

function usageReport(runs: RunLedger[], by: Grouping, prices: Prices): UsageReport {
  const ledger = mergeLedgers(runs.map((each) => each.ledger));
  return {
    by,
    groups: by === "run" ? byRun(runs, prices) : byEntry(ledger.entries, by, prices),
    ...totalsWithCost(ledger, prices),
    gaps: ledger.gaps,
    price_sources: priceSources(ledger.entries, prices),
  };
}

const byRun = (runs: RunLedger[], prices: Prices): GroupRow[] =>
  runs
    .filter(({ ledger }) => ledger.entries.length > 0)
    .map(({ id, slug, ledger }) => {
      const { tokens, cost_usd, cost_complete, unpriced_models } = costOf(ledger, prices);
      return { key: id, slug, tokens, cost_usd, cost_complete, unpriced_models };
    });

const inTimeOrder = (entries: UsageEntry[]): UsageEntry[] =>
  entries.toSorted((a, b) => Number(a.at > b.at) - Number(a.at < b.at));

const byEntry = (entries: UsageEntry[], by: Exclude<Grouping, "run">, prices: Prices): GroupRow[] =>
  subtotalsBy(inTimeOrder(entries), prices, (entry) => ({
    key: by === "day" ? entry.at.slice(0, 10) : entry[by],
  }));

const entryRows = ({ entries }: Ledger, prices: Prices): EntryRow[] =>
  inTimeOrder(entries).map((entry) => {
    const { at, command, basis, actionId, step, agent, model } = entry;
    const price = priceOf(entry, prices);
    return {
      at,
      command,
      basis,
      action_id: actionId,
      step,
      agent,
      model,
      tokens: totalsOf(entry.tokens),
      cost_usd: price ? roundUsd(price.usd) : null,
      price_basis: price?.basis ?? null,
    };
  });

const mergeLedgers = (ledgers: Ledger[]): Ledger => ({
  entries: ledgers.flatMap((each) => each.entries),
  actionsWithoutUsage: ledgers.reduce((sum, each) => sum + each.actionsWithoutUsage, 0),
  unreadableLines: ledgers.reduce((sum, each) => sum + each.unreadableLines, 0),
  gaps: ledgers.flatMap((each) => each.gaps),
});
