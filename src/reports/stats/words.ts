// Statistics in plain words, for the terminal and for the page. Nothing here is escaped.
import { plural } from "../../protocol/text.ts";
import { costWords, durationWords, estimateNote, UNKNOWN, unpricedNote } from "../words.ts";
import type { RunResult, StatsReport, StatsRow } from "./report.ts";

export const secondsWords = (seconds: number | null, unknown = "-"): string =>
  seconds === null ? unknown : durationWords(seconds * 1000);

export const outcomeWords = ({ checks, dropped_checks: dropped, findings, unfinished }: RunResult): string =>
  [
    checks && `checks ${checks}`,
    dropped && plural(dropped, "dropped check"),
    findings && plural(findings, "finding"),
    unfinished && "unfinished work",
  ]
    .filter(Boolean)
    .join(", ") || "-";

export const FIGURE_HEADINGS = ["Duration", "Active", "Reviews", "Cost"];

export const figureCells = (row: StatsRow): string[] => [
  secondsWords(row.duration_sec),
  secondsWords(row.active_sec),
  String(row.convergence ?? "-"),
  costWords(row),
];

/** Each figure, and how many Runs it is over. */
export function summaryFigures({
  runs,
  summary,
}: StatsReport): { label: string; value: string; note: string }[] {
  const { cost_usd_total: total, convergence_mean: reviews, cost_complete, denominators } = summary;
  const figure = (label: string, value: string, key: keyof typeof denominators) => ({
    label,
    value,
    note: `over ${denominators[key]} of ${plural(summary.run_count, "Run")}`,
  });
  // A Run with no cost is not in the median, but one with a partial cost is.
  const median = {
    cost_usd: summary.cost_usd_median,
    cost_complete: runs.every((row) => row.cost_complete || row.cost_usd === null),
  };
  return [
    figure("Total cost", costWords({ cost_usd: total, cost_complete }), "cost_usd_total"),
    figure("Median cost", costWords(median), "cost_usd_median"),
    figure("Median duration", secondsWords(summary.duration_sec_median, UNKNOWN), "duration_sec_median"),
    figure("Mean reviews", reviews?.toFixed(2) ?? UNKNOWN, "convergence_mean"),
  ];
}

export function statsNotes({ runs, summary, price_sources }: StatsReport): string[] {
  const hasCost = summary.cost_usd_total !== null;
  return [
    hasCost && !summary.cost_complete && "A cost that ends in + leaves something out.",
    unpricedNote([...new Set(runs.flatMap((row) => row.unpriced_models))].sort()),
    hasCost && estimateNote(price_sources),
  ].filter((note) => note !== false);
}
