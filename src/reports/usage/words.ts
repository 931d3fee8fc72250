// Costs and their limits in plain words, for the terminal and for pages. Nothing here is escaped.
import { plural } from "../../protocol/text.ts";
import type { CostReport, Subtotal } from "./cost.ts";
import type { Gap } from "./ledger.ts";
import type { PriceSource } from "./prices.ts";

export const UNKNOWN = "unknown";

/** `Intl` takes milliseconds to start. */
export const thousands = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export function dollars(usd: number | null): string {
  if (usd === null) return UNKNOWN;
  return usd > 0 && usd < 0.0001 ? "<$0.0001" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

/** A partial sum ends in `+`. */
export const costWords = ({
  cost_usd,
  cost_complete,
}: Pick<Subtotal, "cost_usd" | "cost_complete">): string =>
  dollars(cost_usd) + (cost_usd === null || cost_complete ? "" : "+");

export function gapWords({ reason, agent, conversation_id }: Gap): string {
  if (reason === "records_lost") return "A repair lost records, which may have held usage.";
  if (reason === "no_conversation")
    return "No claude or codex conversation was named in the environment. Other agents can use `usage record`.";
  const problem = reason === "transcript_missing" ? "was not found" : "could not be read";
  return `The transcript of ${agent} conversation ${conversation_id} ${problem}.`;
}

export const unpricedNote = (models: string[]): string | false =>
  models.length > 0 && `No price is known for ${models.join(", ")}. Give one with --prices FILE.`;

export function estimateNote(sources: PriceSource[]): string {
  const tables = sources.map(({ name, date }) => `${name} (${date})`).join("; ");
  return `Cost is an estimate, not a bill.${tables && ` Built-in prices: ${tables}.`}`;
}

/** A sentence for each thing that the report leaves out, and one for where its prices are from. */
export function costNotes(report: Omit<CostReport, "tokens" | `by_${string}`>): string[] {
  const { actions_without_usage: actions, unreadable_lines: lines } = report;
  return [
    unpricedNote(report.unpriced_models),
    actions > 0 && `No usage is recorded for ${plural(actions, "Action")}.`,
    lines > 0 && `${plural(lines, "transcript line")} could not be read.`,
    ...new Set(report.gaps.map(gapWords)),
    report.cost_usd !== null && estimateNote(report.price_sources),
  ].filter((note) => note !== false);
}
