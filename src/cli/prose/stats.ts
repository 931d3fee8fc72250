import type { StatsReport } from "../../reports/stats/report.ts";
import {
  FIGURE_HEADINGS,
  figureCells,
  outcomeWords,
  statsNotes,
  summaryFigures,
} from "../../reports/stats/words.ts";
import { type Screen, textLine } from "../screen.ts";
import { figureTable, paragraphs, unavailableLines } from "./figure-table.ts";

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
