// The usage of each turn and Run as evidence tells it, their sum, and what that sum leaves out.
import type { Evidence, EvidenceUsage } from "../../protocol/evidence.ts";
import { addTokens, NO_TOKENS, tokenTotal } from "../../protocol/tokens.ts";
import { roundUsd, subtotal } from "../../reports/usage/cost.ts";
import type { Prices } from "../../reports/usage/prices.ts";
import type { Charged, ChargedRun, ChargedTurn } from "./work.ts";

export function usageByDay({ ledger, replies }: Charged, prices: Prices): EvidenceUsage[] {
  const rows = ledger.entries.map((entry, index) => ({
    entry,
    day: new Date(entry.at).toISOString().slice(0, 10),
    keys: replies[index]?.match(/\b[0-9a-f]{12}\b/g) ?? [],
  }));
  return Array.from(Map.groupBy(rows, ({ day, entry }) => `${day} ${entry.model}`).values(), (group) => {
    const entries = group.map(({ entry }) => entry);
    const { day, entry } = group[0] as (typeof rows)[number];
    return {
      day,
      model: entry.model,
      tokens: entries.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS),
      cost_usd: subtotal(entries, prices).cost_usd,
      replies: group.flatMap(({ keys }) => keys).join(""),
    };
  });
}

/** A reason for each conversation, turn or Run whose usage is not all known. */
export function usageGaps(turns: ChargedTurn[], runs: ChargedRun[]): string[] {
  // A conversation's gaps stand in the ledger of each of its turns.
  const conversations = [...new Map(turns.map((each) => [each.conversation, each])).values()];
  return [
    ...[...conversations, ...runs].flatMap(({ ledger }) => [
      ...ledger.gaps.map(({ reason }) => reason),
      ...(ledger.unreadableLines > 0 ? ["transcript_lines_unreadable"] : []),
      ...(ledger.actionsWithoutUsage > 0 ? ["run_without_usage"] : []),
    ]),
    // What only the agent's own total has cannot be given to a turn.
    ...conversations
      .filter(({ ledger }) => ledger.stated?.some(({ added }) => tokenTotal(added) > 0))
      .map(() => "usage_in_no_turn"),
    ...turns
      .filter(({ ledger }) => ledger.entries.length + ledger.gaps.length === 0)
      .map(() => "turn_without_usage"),
  ];
}

export function totalCost(work: Charged[], prices: Prices, hasGaps: boolean): Evidence["cost"] {
  const parts = work.map(({ share, ledger }) => ({ share, ...subtotal(ledger.entries, prices) }));
  const priced = parts.flatMap(({ share, cost_usd }) => (cost_usd === null ? [] : share * cost_usd));
  const unpriced_models = [...new Set(parts.flatMap((part) => part.unpriced_models))].sort();
  return {
    usd: priced.length === 0 ? null : roundUsd(priced.reduce((sum, usd) => sum + usd)),
    complete: priced.length > 0 && parts.every((part) => part.cost_complete || !part.tokens) && !hasGaps,
    unpriced_models,
  };
}
