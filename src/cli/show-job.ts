// `show --specrunner`.

import { findJob } from "../compat/specrunner/find.ts";
import { jobSections } from "../compat/specrunner/sections.ts";
import { usageError } from "../protocol/errors.ts";
import { CONTRACT_VERSION } from "../protocol/fields.ts";
import { sectionsPage } from "../reports/html/run-page.ts";
import { costReport } from "../reports/usage/cost.ts";
import { pricesFor } from "../reports/usage/prices.ts";
import type { Reply } from "./command.ts";
import { readUserPrices } from "./input/prices.ts";
import { printSections } from "./prose/document.ts";
import { textLine } from "./screen.ts";
import { writePage } from "./write-page.ts";

export async function showJob(
  directory: string,
  args: Record<"run" | "html" | "prices", string | undefined>,
): Promise<Reply> {
  if (!args.run)
    throw usageError("run_id_required", "Name the job. `slipway stats --specrunner DIR` lists them.");
  const job = findJob(directory, args.run);
  const { id, slug, state, ledger } = job;
  const cost = costReport(ledger, await pricesFor(ledger.entries, readUserPrices(args.prices)));
  const sections = jobSections(job, cost);
  const written = args.html === undefined ? null : writePage(args.html, sectionsPage(slug, sections, cost));
  return {
    json: () => ({
      contract_version: CONTRACT_VERSION,
      run_id: id,
      slug,
      state: state.status,
      branch: state.branch ?? null,
      step: state.step ?? null,
      created_at: state.createdAt,
      updated_at: state.updatedAt ?? null,
      torn_tail: job.hasTornTail,
      timeline: job.attempts,
      lineage: job.lineage.map(({ step, ts, inputs, outputs }) => ({
        step,
        at: ts ?? null,
        inputs,
        outputs,
      })),
      cost,
      html: written,
    }),
    prose: (screen) => (written ? `Wrote ${textLine(written)}` : printSections(sections, screen)),
  };
}
