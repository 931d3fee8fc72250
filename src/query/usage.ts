// What `usage` says of one Run or of many. The report is printed as JSON just as it is.
import {
  type CostReport,
  costOf,
  priceSources,
  roundUsd,
  type Subtotal,
  subtotalsBy,
  type TokenTotals,
  totalsOf,
} from "../reports/usage/cost.ts";
import { type Entry, type Ledger, mergeLedgers } from "../reports/usage/ledger.ts";
import { type Price, type Prices, priceOf } from "../reports/usage/prices.ts";

export const GROUPINGS = ["model", "day", "run", "step"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface Account {
  id: string;
  slug: string;
  ledger: Ledger;
}

export interface EntryRow extends Pick<Entry, "at" | "command" | "basis" | "step" | "agent" | "model"> {
  action_id: string | null;
  tokens: TokenTotals;
  cost_usd: number | null;
  /** Whose price it is. */
  price_basis: Price["basis"] | null;
}

export interface GroupRow extends Subtotal {
  /** The model, the UTC day, the Run's ID or the step. */
  key: string | null;
  /** Only of a Run. */
  slug?: string;
}

export interface UsageReport extends Omit<CostReport, "tokens" | `by_${string}`> {
  by: Grouping;
  groups: GroupRow[];
  /** Each is null if there is no entry. */
  totals: Record<keyof TokenTotals, number | null>;
}

const UNKNOWN_TOTALS = {
  input: null,
  output: null,
  cache_read: null,
  cache_write: null,
  cache_write_1h: null,
};

export function usageReport(accounts: Account[], by: Grouping, prices: Prices): UsageReport {
  const ledger = mergeLedgers(accounts.map((each) => each.ledger));
  const { tokens, ...cost } = costOf(ledger, prices);
  return {
    by,
    groups: by === "run" ? byRun(accounts, prices) : byEntry(ledger.entries, by, prices),
    totals: tokens ?? UNKNOWN_TOTALS,
    ...cost,
    gaps: ledger.gaps,
    price_sources: priceSources(ledger.entries, prices),
  };
}

const byRun = (accounts: Account[], prices: Prices): GroupRow[] =>
  accounts
    .filter(({ ledger }) => ledger.entries.length > 0)
    .map(({ id, slug, ledger }) => {
      const { tokens, cost_usd, cost_complete, unpriced_models } = costOf(ledger, prices);
      return { key: id, slug, tokens, cost_usd, cost_complete, unpriced_models };
    });

const inTimeOrder = (entries: Entry[]): Entry[] =>
  entries.toSorted((a, b) => Number(a.at > b.at) - Number(a.at < b.at));

const byEntry = (entries: Entry[], by: Exclude<Grouping, "run">, prices: Prices): GroupRow[] =>
  subtotalsBy(inTimeOrder(entries), prices, (entry) => ({
    key: by === "day" ? entry.at.slice(0, 10) : entry[by],
  }));

export const entryRows = ({ entries }: Ledger, prices: Prices): EntryRow[] =>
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
