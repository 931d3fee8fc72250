// The one cost function that every report uses. Its results are printed as JSON just as they are.
import { addTokens, NO_TOKENS, type Tokens, tokenTotal } from "../../protocol/tokens.ts";
import type { Ledger, StatedUsage, UsageEntry, UsageGap } from "./ledger.ts";
import { type PriceSource, type Prices, priceOf } from "./prices.ts";

export interface TokenTotals {
  input: number;
  output: number;
  cache_read: number;
  /** Writes for five minutes and for an hour, together. */
  cache_write: number;
  /** The part of `cache_write` that was written for an hour. */
  cache_write_1h: number;
}

export interface Subtotal {
  /** Null if there is no entry. */
  tokens: TokenTotals | null;
  /** The sum of what has a price; null if nothing has. */
  cost_usd: number | null;
  /** False if `cost_usd` is known to leave something out. */
  cost_complete: boolean;
  unpriced_models: string[];
}

export interface Cost extends Subtotal {
  actions_without_usage: number;
  unreadable_lines: number;
}

export interface AgentTotal {
  agent: string;
  conversation_id: string;
  /** Its total then has its parent's subagents too. */
  is_fork: boolean;
  /** Both are for the whole conversation, even in the report of a Run. */
  stated: TokenTotals;
  in_transcripts: TokenTotals;
  /** The part of the difference that this report counts. */
  added: TokenTotals;
  stated_cost_usd: number | null;
  /** What slipway makes of the same tokens, if it has just those. */
  cost_usd: number | null;
}

/** Each list is in the order of its first entry. */
export interface CostReport extends Cost {
  by_step: (Subtotal & { step: string | null })[];
  by_action: (Subtotal & { action_id: string | null })[];
  by_model: (Subtotal & { model: string })[];
  gaps: UsageGap[];
  /** What bears on the price and has no rate, such as `gpt-5.5 service_tier=priority`. */
  unpriced_terms: string[];
  /** Where an agent's own total for a conversation is not what its transcripts come to. */
  agent_totals: AgentTotal[];
  /** The built-in tables that were used. */
  price_sources: PriceSource[];
}

/** To a millionth of a dollar, which rounds off floating-point error. */
export const roundUsd = (usd: number): number => Math.round(usd * 1e6) / 1e6;

export const totalsOf = (tokens: Tokens): TokenTotals => ({
  input: tokens.input,
  output: tokens.output,
  cache_read: tokens.cache_read,
  cache_write: tokens.cache_write_5m + tokens.cache_write_1h,
  cache_write_1h: tokens.cache_write_1h,
});

export function subtotal(entries: UsageEntry[], prices: Prices): Subtotal {
  let tokens = NO_TOKENS;
  let usd: number | undefined;
  let hasUnpricedTerms = false;
  const unpriced = new Set<string>();
  for (const entry of entries) {
    tokens = addTokens(tokens, entry.tokens);
    const price = priceOf(entry, prices);
    if (price && price.unpricedTerms.length > 0) hasUnpricedTerms = true;
    if (price) usd = (usd ?? 0) + price.usd;
    else unpriced.add(entry.model);
  }
  return {
    tokens: entries.length === 0 ? null : totalsOf(tokens),
    cost_usd: usd === undefined ? null : roundUsd(usd),
    cost_complete: usd !== undefined && unpriced.size === 0 && !hasUnpricedTerms,
    unpriced_models: [...unpriced].sort(),
  };
}

/** Rounding, and the odd request that an agent prices otherwise, are no difference. */
const isMore = (a: number | null, b: number | null): boolean =>
  a !== null && b !== null && a - b > Math.max(0.005, b / 100);

function agentTotalOf(usage: StatedUsage, prices: Prices): AgentTotal {
  // The agent knows nothing of the user's prices.
  const ours = usage.covered && prices.user.size === 0 ? subtotal(usage.covered, prices) : undefined;
  return {
    agent: usage.agent,
    conversation_id: usage.conversationId,
    is_fork: usage.isFork,
    stated: totalsOf(usage.stated),
    in_transcripts: totalsOf(usage.read),
    added: totalsOf(usage.added),
    stated_cost_usd: usage.listCostUsd === undefined ? null : roundUsd(usage.listCostUsd),
    cost_usd: ours?.cost_usd ?? null,
  };
}

const agentTotals = ({ stated = [] }: Ledger, prices: Prices): AgentTotal[] =>
  stated.flatMap((usage) => {
    const row = agentTotalOf(usage, prices);
    const more = tokenTotal(usage.stated) - tokenTotal(usage.read);
    // Once the conversation has gone on, its subagents are ahead of the total.
    const differs = more > 0 || (more < 0 && usage.isCurrent);
    return differs || isMore(row.stated_cost_usd, row.cost_usd) || isMore(row.cost_usd, row.stated_cost_usd)
      ? row
      : [];
  });

/** What a report says of the things that its sums leave out, and of where its prices are from. */
export function costCaveats(ledger: Ledger, prices: Prices) {
  const [terms, sources] = [new Set<string>(), new Set<PriceSource>()];
  for (const entry of ledger.entries) {
    const price = priceOf(entry, prices);
    if (price?.source) sources.add(price.source);
    if (price?.unpricedTerms.length) terms.add([entry.model, ...(entry.terms ?? [])].join(" "));
  }
  return {
    gaps: ledger.gaps,
    unpriced_terms: [...terms].sort(),
    agent_totals: agentTotals(ledger, prices),
    price_sources: [...sources],
  };
}

export type CostCaveats = ReturnType<typeof costCaveats>;

export function costOf(ledger: Ledger, prices: Prices): Cost {
  const { entries, actionsWithoutUsage, unreadableLines, gaps } = ledger;
  const sum = subtotal(entries, prices);
  const isUnderpriced = agentTotals(ledger, prices).some((row) => isMore(row.stated_cost_usd, row.cost_usd));
  return {
    ...sum,
    cost_complete:
      sum.cost_complete && !isUnderpriced && actionsWithoutUsage + unreadableLines + gaps.length === 0,
    actions_without_usage: actionsWithoutUsage,
    unreadable_lines: unreadableLines,
  };
}

const UNKNOWN_TOTALS = {
  input: null,
  output: null,
  cache_read: null,
  cache_write: null,
  cache_write_1h: null,
};

/** What a report says of anything that used tokens. */
export interface Totals extends Omit<Cost, "tokens"> {
  /** Each is null if there is no entry. */
  totals: Record<keyof TokenTotals, number | null>;
}

export function totalsWithCost(ledger: Ledger, prices: Prices): Totals {
  const { tokens, ...cost } = costOf(ledger, prices);
  return { totals: tokens ?? UNKNOWN_TOTALS, ...cost };
}

export function subtotalsBy<Label extends object>(
  entries: UsageEntry[],
  prices: Prices,
  label: (entry: UsageEntry) => Label,
): (Label & Subtotal)[] {
  const groups = Map.groupBy(entries, (entry) => JSON.stringify(label(entry)));
  return Array.from(groups.values(), (group) => ({
    ...label(group[0] as UsageEntry),
    ...subtotal(group, prices),
  }));
}

export function costReport(ledger: Ledger, prices: Prices): CostReport {
  const { entries } = ledger;
  return {
    ...costOf(ledger, prices),
    by_step: subtotalsBy(entries, prices, ({ step }) => ({ step })),
    by_action: subtotalsBy(entries, prices, ({ actionId }) => ({ action_id: actionId })),
    by_model: subtotalsBy(entries, prices, ({ model }) => ({ model })),
    ...costCaveats(ledger, prices),
  };
}

export const priceSources = (entries: UsageEntry[], prices: Prices): PriceSource[] => [
  ...new Set(entries.flatMap((entry) => priceOf(entry, prices)?.source ?? [])),
];
