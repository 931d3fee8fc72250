// Deletes Runs and their refs, or says what would be deleted.
import { listAllRuns, type UnavailableRun } from "../engine/listing.ts";
import { readRun } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { historyFromScan } from "../engine/scan-history.ts";
import {
  clearStaleLocks,
  deleteRunRefs,
  diskUsageOf,
  isOwnRef,
  listRunRefs,
  type RunRef,
} from "../git/refs.ts";
import { failure, SlipwayError, usageError } from "../protocol/errors.ts";
import { inspectRun, listRuns } from "../protocol/next.ts";
import { purgeIndex } from "../query/index/open.ts";
import { isLive, type Run } from "../run/run.ts";
import { isGoFormat, runNotFound } from "../store/failures.ts";
import { failingAs } from "./errors.ts";

/** A Run must meet every condition that is given. An empty filter selects only the refs of deleted Runs. */
interface Filter {
  ended: boolean;
  /** In milliseconds since the Run's last record. */
  olderThan: number | undefined;
}

/** `ids` may be prefixes. Slugs are not accepted: Runs share them, so a repeated command would delete another. */
export type PruneSelection = { ids: string[] } | Filter;

export const isEmptyFilter = (selection: PruneSelection): boolean =>
  "ended" in selection && !selection.ended && selection.olderThan === undefined;

interface RunToDelete {
  id: string;
  /** Undefined if its journal cannot be read. */
  run: Run | undefined;
  bytes: number;
  refs: RunRef[];
}

export interface PrunePlan {
  selection: PruneSelection;
  runs: RunToDelete[];
  /** Our own refs whose Run is no longer in the store. */
  orphans: RunRef[];
  /** The orphans that a filter skips, since nothing says whether their Run ended, or when. */
  keptOrphans: RunRef[];
  /** The refs of the chosen Runs that other clones pushed here. They are kept. */
  pushed: RunRef[];
  /** What a later `git gc` can free once the refs are gone; null if Git cannot say. */
  objectBytes: number | null;
  /** The Runs that a filter skips: live ones that match it, and those that cannot be read. */
  live: Run[];
  unavailable: UnavailableRun[];
}

type Choice = Pick<PrunePlan, "live" | "unavailable"> & { chosen: Pick<RunToDelete, "id" | "run">[] };

const refsUnreadable = failingAs(
  "prune_failed",
  (cause) => `Nothing was deleted, since Git cannot list the refs: ${cause}.`,
);
const refsRemain = failingAs(
  "prune_failed",
  (cause) =>
    `The Runs are deleted, but their refs are not: ${cause}. "slipway prune --yes" finishes the job.`,
);

export async function orphanedRefs({ workspace, store }: Repository): Promise<RunRef[]> {
  return (await listRunRefs(workspace.worktree_root)).filter((ref) => isOwnRef(ref) && !store.has(ref.runId));
}

interface PruneOptions {
  /** Without it, nothing is deleted. */
  apply: boolean;
  /** Throws to refuse the deletion of a Run. It is called for each readable one before any is deleted. */
  requireDeletable?(run: Run): Promise<void>;
}

export async function pruneRuns(
  repository: Repository,
  selection: PruneSelection,
  { apply, requireDeletable }: PruneOptions,
): Promise<PrunePlan> {
  // An interrupted deletion is finished first, since a retry may name a Run of which nothing else is left.
  if (apply) await repository.store.sweepRemovals();
  const plan = await planPrune(repository, selection);
  for (const { run } of plan.runs) if (run) await requireDeletable?.(run);
  if (apply) await deleteRuns(repository, plan).finally(() => purgeIndex(repository));
  return plan;
}

async function planPrune(repository: Repository, selection: PruneSelection): Promise<PrunePlan> {
  const { store } = repository;
  const root = repository.workspace.worktree_root;
  const refs = await listRunRefs(root).catch(refsUnreadable);
  const refsOf = Map.groupBy(refs.filter(isOwnRef), ({ runId }) => runId);
  const known = [...new Set([...store.ids(), ...refs.map(({ runId }) => runId)])];
  const { chosen, missing, ...passedOver } =
    "ids" in selection
      ? await chooseNamed(
          repository,
          selection.ids.map((start) => completeId(known, start)),
        )
      : { ...(await chooseMatching(repository, selection)), missing: known.filter((id) => !store.has(id)) };

  const runs: RunToDelete[] = [];
  for (const each of chosen)
    runs.push({ ...each, bytes: await store.size(each.id), refs: refsOf.get(each.id) ?? [] });
  const leftOver = missing.flatMap((id) => refsOf.get(id) ?? []);
  const [orphans, keptOrphans] =
    "ids" in selection || isEmptyFilter(selection) ? [leftOver, []] : [[], leftOver];
  const named = new Set([...runs.map(({ id }) => id), ...("ids" in selection ? missing : [])]);
  const pushed = refs.filter((ref) => !isOwnRef(ref) && named.has(ref.runId));
  const objectBytes = await diskUsageOf(root, [...runs.flatMap((each) => each.refs), ...orphans]);
  return { selection, runs, orphans, keptOrphans, pushed, objectBytes, ...passedOver };
}

/** Each Run goes whole, and before its refs: a crash leaves orphans, never a Run without its checkpoints. */
async function deleteRuns(repository: Repository, { selection, runs, orphans }: PrunePlan): Promise<void> {
  for (const { id, run } of runs) {
    await repository.store.remove(id, (read) => {
      if (run && !("ids" in selection)) requireUnchanged(run, () => historyFromScan(read(), id).history?.run);
    });
  }
  const gone = new Set([...runs.map(({ id }) => id), ...orphans.map(({ runId }) => runId)]);
  // Listed again, since a checkpoint may have been made in between.
  const refs = (await orphanedRefs(repository).catch(refsRemain)).filter(({ runId }) => gone.has(runId));
  const { worktree_root: root, git_common_dir: commonDir } = repository.workspace;
  // A checkpoint or fetch that was killed leaves a lock on its ref, which would block the deletion for ever.
  await Promise.all(refs.map(({ name }) => clearStaleLocks(commonDir, name)));
  await deleteRunRefs(root, refs).catch(refsRemain);
}

function requireUnchanged(planned: Run, readAgain: () => Run | undefined): void {
  try {
    if (readAgain()?.updatedAt === planned.updatedAt) return;
  } catch (error) {
    // A Go Run cannot be read this way, and no command of ours can have changed it.
    if (isGoFormat(error)) return;
    throw error;
  }
  const message = `Run ${planned.id} changed just now, so it was kept. Repeat the command to go on.`;
  throw failure("run_busy", message, inspectRun(planned.id));
}

function completeId(known: string[], start: string): string {
  const [only, ...others] = known.includes(start) ? [start] : known.filter((id) => id.startsWith(start));
  if (only === undefined) throw runNotFound(`with the ID ${start}`);
  if (others.length === 0) return only;
  throw usageError(
    "run_id_ambiguous",
    `The IDs of ${others.length + 1} Runs start with ${start}. Give more of one.`,
    listRuns,
  );
}

async function chooseNamed(repository: Repository, ids: string[]): Promise<Choice & { missing: string[] }> {
  const chosen: Choice["chosen"] = [];
  const missing: string[] = [];
  for (const id of new Set(ids)) {
    if (!repository.store.has(id)) {
      missing.push(id);
      continue;
    }
    const run = await readRun(repository, id).catch((error) => {
      if (error instanceof SlipwayError && error.code === "run_journal_invalid") return undefined;
      throw error;
    });
    chosen.push({ id, run });
  }
  return { chosen, missing, live: [], unavailable: [] };
}

async function chooseMatching(repository: Repository, filter: Filter): Promise<Choice> {
  if (isEmptyFilter(filter)) return { chosen: [], live: [], unavailable: [] };
  const { ended, olderThan } = filter;
  const { runs, unavailable } = await listAllRuns(repository);
  const now = Date.parse(repository.now());
  const matching = runs
    .map(({ run }) => run)
    .filter((run) => !ended || run.state === "ended")
    .filter((run) => olderThan === undefined || now - Date.parse(run.updatedAt) >= olderThan);
  const chosen = matching.filter((run) => !isLive(run)).map((run) => ({ id: run.id, run }));
  return { chosen, live: matching.filter(isLive), unavailable };
}
