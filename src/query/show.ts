// The full report on one Run.

import { LOG_FILE } from "../engine/diagnostic-log.ts";
import type { Repository } from "../engine/repository.ts";
import type { History } from "../engine/scan-history.ts";
import { integrityOf } from "../reports/integrity.ts";
import { compareWithToday, lineageOf, outputPaths } from "../reports/lineage.ts";
import { type Body, bodyOf, headerOf, type Link, type RunReport } from "../reports/report.ts";
import { costReport } from "../reports/usage/cost.ts";
import { pricesFor, type UserPrices } from "../reports/usage/prices.ts";
import { attestedStep } from "../run/attestation.ts";
import type { Run } from "../run/run.ts";
import { linkedTo } from "./index/lookups.ts";
import { withIndex } from "./index/open.ts";
import { describeDamage, inspectKnownRun, treeToday, worktreeOf } from "./known-runs.ts";
import { runLedgerToday } from "./run-ledger.ts";
import { hasConversations } from "./subject.ts";

interface ShownRun extends RunReport {
  /** The folder that it was read from; null for the store. */
  archive: string | null;
  /** What is wrong with that archive, and how to restore it. */
  archiveDamage: string | undefined;
}

export async function reportOnRun(
  repository: Repository,
  reference: string | undefined,
  userPrices: UserPrices,
): Promise<ShownRun> {
  const inspected = await inspectKnownRun(repository, reference);
  const { id, history, damage, archive } = inspected;
  return {
    id,
    log: repository.store.sideFilePath(id, LOG_FILE) ?? null,
    conversations: await conversationsOf(repository, id),
    integrity: integrityOf(inspected),
    header: history && headerOf(history.run),
    body: history && !damage ? await readBody(repository, history, userPrices) : undefined,
    archive,
    archiveDamage: archive && damage ? describeDamage(archive, damage) : undefined,
  };
}

async function conversationsOf(repository: Repository, id: string): Promise<Link[]> {
  if (!hasConversations(repository)) return [];
  return withIndex(repository, (index) => linkedTo(index, "run", id));
}

async function readBody(
  repository: Repository,
  { run, records }: History,
  userPrices: UserPrices,
): Promise<Body> {
  const [lineage, ledger] = [lineageOf(run, records), await runLedgerToday(repository, { run, records })];
  const [today, prices] = await Promise.all([
    readToday(repository, run, outputPaths(lineage)),
    pricesFor(ledger.entries, userPrices),
  ]);
  return bodyOf(run, records, today, compareWithToday(lineage, today.files), costReport(ledger, prices));
}

/** If this clone no longer has the Run's own worktree, its outputs are compared with this one's files. */
async function readToday(repository: Repository, run: Run, paths: string[]) {
  const own = await worktreeOf(repository, run);
  const { hashFiles } = own ?? repository.worktree;
  const [tree, observation, asGit] = await Promise.all([
    treeToday(own, run),
    attestedStep(run) && own?.observe(),
    hashFiles(paths, "as-git"),
  ]);
  const declared = run.outputs.flatMap((event) => event.declared.map(({ path }) => path));
  return {
    tree,
    snapshot: observation?.snapshot,
    files: [...asGit, ...(await hashFiles([...new Set(declared)], "follow"))],
  };
}
