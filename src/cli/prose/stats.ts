import type { StatsReport, StatsRow } from "../../reports/stats/report.ts";
import {
  FIGURE_HEADINGS,
  figureCells,
  outcomeWords,
  statsNotes,
  summaryFigures,
} from "../../reports/stats/words.ts";
import { type Screen, textLine } from "../screen.ts";
import { figureTable } from "./figure-table.ts";
import { paragraphs, unavailableLines } from "./usage.ts";

export function describeStats(report: StatsReport, screen: Screen): string {
  const problems = unavailableLines(report.unavailable, screen);
  if (report.runs.length === 0) return paragraphs(["There is no Run to compare."], problems);

  const figureHeadings = FIGURE_HEADINGS.map((heading) => heading.toUpperCase());
  const rows = report.runs.map((row) => [
    textLine(screen.id(row.id)),
    row.date,
    textLine(row.state),
    ...figureCells(row),
    outcomeWords(row.outcome),
    textLine(row.slug),
  ]);
  const headings = ["RUN", "DATE", "STATE", ...figureHeadings, "OUTCOME", "SLUG"];
  const summary = summaryFigures(report);
  const width = Math.max(...summary.map(({ value }) => value.length));
  return paragraphs(
    [figureTable(screen, headings, rows, { figures: figureHeadings, details: ["SLUG", "OUTCOME"] })],
    summary.map(
      ({ label, value, note }) =>
        `${label.padEnd(16)} ${screen.strong(value.padStart(width))}  ${screen.faint(note)}`,
    ),
    statsNotes(report).map((note) => screen.faint(textLine(note))),
    problems,
  );
}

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

/** RFC 4180. What is unknown is an empty cell. */
export function statsCsv(rows: StatsRow[]): string {
  const field = (cell: Cell): string => {
    if (typeof cell !== "string") return String(cell ?? "");
    const text = textLine(cell).replace(FORMULA_START, "'");
    return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = rows.map((row) => Object.values(COLUMNS).map((column) => field(column(row))));
  return [Object.keys(COLUMNS), ...lines].map((cells) => `${cells.join(",")}\r\n`).join("");
}
