import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { plural } from "../../../protocol/text.ts";
import { type EntryRow, GROUPINGS, type UsageReport, usageOfAll, usageOfRun } from "../../../query/usage.ts";
import type { Subtotal } from "../../../reports/usage/cost.ts";
import { costNotes, costWords, dollars, thousands, timeWords } from "../../../reports/words.ts";
import { defineCommand } from "../../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { PRICES_FLAG, readUserPrices } from "../../input/prices.ts";
import { runSource, SPECRUNNER_FLAG } from "../../input/specrunner.ts";
import { figureTable, paragraphs, unavailableLines } from "../../prose/figure-table.ts";
import { type Screen, textLine } from "../../screen.ts";

const HOW_TO_TRACK = "A Run started with `slipway run --track-usage` records it.";

export default defineCommand({
  description: "Show the tokens and the estimated cost of one Run, or of all",
  examples: ["usage", "usage --by day", "usage add-a-csv-export --prices prices.json"],
  args: {
    run: RUN_REFERENCE,
    by: {
      type: "enum",
      options: [...GROUPINGS],
      description: "What to total by; without it, all Runs go by model and one Run lists its entries",
    },
    prices: PRICES_FLAG,
    specrunner: SPECRUNNER_FLAG,
  },
  async run({ run: reference, by, prices, specrunner }, context) {
    const userPrices = readUserPrices(prices);
    if (specrunner === undefined) checkRunReference(reference);
    const source = await runSource(specrunner, context);
    if (reference === undefined) {
      const usage = await usageOfAll(source, by ?? "model", userPrices);
      return {
        json: () => ({ contract_version: CONTRACT_VERSION, ...usage }),
        prose: (screen) => describeAll(usage, screen),
      };
    }
    const usage = await usageOfRun(source, reference, by ?? "model", userPrices);
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, ...usage }),
      prose: (screen) => describeRun(usage, by !== undefined, screen),
    };
  },
});

function describeRun(
  usage: Awaited<ReturnType<typeof usageOfRun>>,
  isGrouped: boolean,
  screen: Screen,
): string {
  const { run_id, slug, entries, gaps } = usage;
  const title = textLine(`${slug} (${screen.id(run_id)})`);
  const notes = noteLines(usage, screen);
  if (entries.length === 0)
    return paragraphs([`The usage of ${title} is unknown.`], gaps.length > 0 ? notes : [HOW_TO_TRACK]);
  const figures = isGrouped ? groupTable(usage, screen) : entryTable(entries, usage, screen);
  return paragraphs([screen.strong(title)], [figures], notes);
}

function describeAll(usage: Awaited<ReturnType<typeof usageOfAll>>, screen: Screen): string {
  const counted = usage.run_count - usage.runs_without_usage;
  const problems = unavailableLines(usage.unavailable, screen);
  if (counted === 0) return paragraphs([`No usage is recorded. ${HOW_TO_TRACK}`], problems);
  const coverage = screen.faint(`From ${counted} of ${plural(usage.run_count, "Run")}.`);
  const notes = [coverage, ...noteLines({ ...usage, gaps: [] }, screen)];
  return paragraphs([groupTable(usage, screen)], notes, problems);
}

const FIGURES = ["INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];

const tokenCells = (tokens: UsageReport["totals"] | Subtotal["tokens"]): string[] =>
  [tokens?.input, tokens?.output, tokens?.cache_read, tokens?.cache_write].map((count) =>
    typeof count === "number" ? thousands(count) : "-",
  );

const totalCells = (report: UsageReport): string[] => [...tokenCells(report.totals), costWords(report)];

function entryTable(entries: EntryRow[], report: UsageReport, screen: Screen): string {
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

function groupTable(report: UsageReport, screen: Screen): string {
  const rows = report.groups.map(({ key, slug, ...group }) => [
    textLine(slug === undefined ? (key ?? "-") : `${screen.id(key as string)} ${slug}`),
    ...tokenCells(group.tokens),
    costWords(group),
  ]);
  const total = [screen.strong("Total"), ...totalCells(report)];
  return figureTable(screen, [report.by.toUpperCase(), ...FIGURES], [...rows, total], { figures: FIGURES });
}

const noteLines = (report: Parameters<typeof costNotes>[0], screen: Screen): string[] =>
  costNotes(report).map((note) => screen.faint(textLine(note)));
