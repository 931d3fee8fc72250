import type { EntryRow, UsageReport } from "../../query/usage.ts";
import type { Unavailable } from "../../reports/stats/report.ts";
import type { Subtotal } from "../../reports/usage/cost.ts";
import { costNotes, costWords, dollars, thousands, timeWords } from "../../reports/words.ts";
import { type Screen, textLine } from "../screen.ts";
import { figureTable } from "./figure-table.ts";

const FIGURES = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];

const tokenCells = (tokens: UsageReport["totals"] | Subtotal["tokens"]): string[] =>
  [tokens?.input, tokens?.output, tokens?.cache_read, tokens?.cache_write].map((count) =>
    typeof count === "number" ? thousands(count) : "-",
  );

const totalCells = (report: UsageReport): string[] => [...tokenCells(report.totals), costWords(report)];

export function entryTable(entries: EntryRow[], report: UsageReport, screen: Screen): string {
  const rows = entries.map((entry) => [
    ...[timeWords(entry.at).replace(" UTC", ""), entry.command, entry.step ?? "-", entry.model].map(textLine),
    ...tokenCells(entry.tokens),
    dollars(entry.cost_usd),
  ]);
  const total = ["", "", screen.strong("Total"), "", ...totalCells(report)];
  const details = ["TIME (UTC)", "COMMAND"];
  return figureTable(screen, [...details, "STEP", "MODEL", ...FIGURES], [...rows, total], {
    figures: FIGURES,
    details,
  });
}

export function groupTable(report: UsageReport, screen: Screen): string {
  const rows = report.groups.map(({ key, slug, ...group }) => [
    textLine(slug === undefined ? (key ?? "-") : `${screen.id(key as string)} ${slug}`),
    ...tokenCells(group.tokens),
    costWords(group),
  ]);
  const total = [screen.strong("Total"), ...totalCells(report)];
  return figureTable(screen, [report.by.toUpperCase(), ...FIGURES], [...rows, total], { figures: FIGURES });
}

export const noteLines = (report: Parameters<typeof costNotes>[0], screen: Screen): string[] =>
  costNotes(report).map((note) => screen.faint(textLine(note)));

export const unavailableLines = (unavailable: Unavailable[], screen: Screen): string[] =>
  unavailable.map(({ code, detail }) => `${screen.bad("Unavailable:")} ${textLine(detail)} (${code})`);

/** Blocks of lines, with an empty line between those that have any. */
export const paragraphs = (...blocks: string[][]): string =>
  blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
