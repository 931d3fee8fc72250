import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { plural } from "../../../protocol/text.ts";
import { listKnownRuns, readKnownRun } from "../../../query/known-runs.ts";
import { type Account, entryRows, GROUPINGS, type Grouping, usageReport } from "../../../query/usage.ts";
import type { Unavailable } from "../../../reports/stats/report.ts";
import { ledgerOf } from "../../../reports/usage/ledger.ts";
import type { Prices } from "../../../reports/usage/prices.ts";
import { pricesFor } from "../../../reports/usage/prices.ts";
import type { Run } from "../../../run/run.ts";
import { defineCommand, type Reply } from "../../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { PRICES_FLAG, readUserPrices } from "../../input/prices.ts";
import { SPECRUNNER_FLAG } from "../../input/specrunner.ts";
import { entryTable, groupTable, noteLines, paragraphs, unavailableLines } from "../../prose/usage.ts";
import { textLine } from "../../screen.ts";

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
    const user = readUserPrices(prices);
    if (specrunner !== undefined) {
      const { findJob, listJobs } = await import("../../../compat/specrunner/find.ts");
      if (reference !== undefined) return ofOne(findJob(specrunner, reference), by, user);
      const { jobs, unavailable } = listJobs(specrunner);
      return ofAll(jobs, unavailable, by, user);
    }
    checkRunReference(reference);
    const repository = await context.repository();
    if (reference !== undefined)
      return ofOne(accountOf((await readKnownRun(repository, reference)).run), by, user);
    const { runs, unavailable } = await listKnownRuns(repository);
    return ofAll(
      runs.map(({ run }) => accountOf(run)),
      unavailable,
      by,
      user,
    );
  },
});

const accountOf = (run: Run): Account => ({ id: run.id, slug: run.slug, ledger: ledgerOf(run) });

async function ofOne(account: Account, by: Grouping | undefined, user: Prices["user"]): Promise<Reply> {
  const { id, slug, ledger } = account;
  const prices = await pricesFor(ledger.entries, user);
  const report = usageReport([account], by ?? "model", prices);
  const entries = entryRows(ledger, prices);
  return {
    json: () => ({ contract_version: CONTRACT_VERSION, run_id: id, slug, entries, ...report }),
    prose(screen) {
      const title = textLine(`${slug} (${screen.id(id)})`);
      const notes = noteLines(report, screen);
      if (entries.length === 0)
        return paragraphs(
          [`The usage of ${title} is unknown.`],
          report.gaps.length > 0 ? notes : [HOW_TO_TRACK],
        );
      const figures = by ? groupTable(report, screen) : entryTable(entries, report, screen);
      return paragraphs([screen.strong(title)], [figures], notes);
    },
  };
}

async function ofAll(
  accounts: Account[],
  unavailable: Unavailable[],
  by: Grouping | undefined,
  user: Prices["user"],
): Promise<Reply> {
  const prices = await pricesFor(
    accounts.flatMap(({ ledger }) => ledger.entries),
    user,
  );
  const report = usageReport(accounts, by ?? "model", prices);
  const counted = accounts.filter(({ ledger }) => ledger.entries.length > 0).length;
  report.cost_complete &&= counted === accounts.length && unavailable.length === 0;
  const counts = { run_count: accounts.length, runs_without_usage: accounts.length - counted };
  return {
    json: () => ({ contract_version: CONTRACT_VERSION, ...counts, ...report, unavailable }),
    prose(screen) {
      const problems = unavailableLines(unavailable, screen);
      if (counted === 0) return paragraphs([`No usage is recorded. ${HOW_TO_TRACK}`], problems);
      const coverage = screen.faint(`From ${counted} of ${plural(accounts.length, "Run")}.`);
      const notes = [coverage, ...noteLines({ ...report, gaps: [] }, screen)];
      return paragraphs([groupTable(report, screen)], notes, problems);
    },
  };
}
