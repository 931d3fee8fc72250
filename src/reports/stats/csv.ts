// The rows of `stats` as RFC 4180 CSV. What is unknown is an empty cell.
import type { StatsRow } from "./report.ts";

type Cell = string | number | boolean | null;

const COLUMNS: Record<string, (row: StatsRow) => Cell> = {
  id: (row) => row.id,
  slug: (row) => row.slug,
  date: (row) => row.date,
  state: (row) => row.state,
  duration_sec: (row) => row.duration_sec,
  active_sec: (row) => row.active_sec,
  convergence: (row) => row.convergence,
  cost_usd: (row) => row.cost_usd,
  cost_complete: (row) => row.cost_complete,
  unpriced_models: (row) => row.unpriced_models.join(" "),
  checks: (row) => row.outcome.checks,
  findings: (row) => row.outcome.findings,
  unfinished: (row) => row.outcome.unfinished,
};

/** Where a spreadsheet would begin a formula: in this cell, or in the next if its locale splits at semicolons. */
const FORMULA_START = /(?<=^|;)(?=["\s]*[=+\-@＝＋－＠])/g;

/** `oneLine` takes line ends and controls out of a text. */
export function statsCsv(rows: StatsRow[], oneLine: (text: string) => string): string {
  const field = (cell: Cell): string => {
    if (typeof cell !== "string") return String(cell ?? "");
    const text = oneLine(cell).replace(FORMULA_START, "'");
    return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = rows.map((row) => Object.values(COLUMNS).map((column) => field(column(row))));
  return [Object.keys(COLUMNS), ...lines].map((cells) => `${cells.join(",")}\r\n`).join("");
}
