// What the engine finds out from the worktree before a decision. Nothing here changes a Run.
import { GitError } from "../git/git.ts";
import { changedPaths, type Snapshot } from "../protocol/snapshot.ts";
import { sortedSet } from "../protocol/text.ts";
import { refusal } from "../run/decide/common.ts";
import type { Declaration } from "../run/decide/report.ts";
import type { RoutingFacts } from "../run/decide/route.ts";
import type { Tree } from "../run/events/audit.ts";
import type { EventOf } from "../run/events.ts";
import type { Run, Step } from "../run/run.ts";
import { snapshotDelta } from "../run/snapshot-delta.ts";
import { requiredRuns, type UnmetCheck, unmetChecks } from "../run/unresolved.ts";
import type { Repository, Worktree } from "./repository.ts";

/** The most committed or restored paths that are hashed for one Action, since a rebase can touch any number. */
const MAX_UNLISTED = 200;

/**
 * Gathers what is needed to finish or skip `step`, the current Action. `declared` are the output files that this same
 * command declares.
 */
export async function routingFacts(
  repository: Repository,
  run: Run,
  step: Step,
  declared: string[] = [],
): Promise<RoutingFacts> {
  const { worktree } = repository;
  const isLast = step.kind === "summarize";
  const [observation, unmetChecks] = await Promise.all([
    step.kind === "review" ? undefined : worktree.observe(),
    isLast ? undefined : unmetChecksNow(repository, run),
  ]);
  return {
    nextActionId: repository.newId(),
    observation,
    unmetChecks,
    outputs: await hashOutputs(worktree, run, step, declared, observation?.snapshot),
    finalTree: isLast ? await treeOrNull(worktree.tree()) : undefined,
  };
}

async function hashOutputs(
  worktree: Worktree,
  run: Run,
  step: Step,
  declaredNow: string[],
  now: Snapshot | undefined,
): Promise<RoutingFacts["outputs"]> {
  const declared = run.declarations
    .filter(({ action_id }) => action_id === step.id)
    .flatMap(({ writes }) => writes.map(({ path }) => path))
    .concat(declaredNow);
  const unlisted = now ? await unlistedPaths(worktree, run.currentGit, now) : [];
  if (declared.length + unlisted.length === 0) return undefined;
  return {
    type: "outputs_hashed",
    action_id: step.id,
    declared: await worktree.hashFiles(sortedSet(declared), "follow"),
    unlisted: await worktree.hashFiles(unlisted.slice(0, MAX_UNLISTED), "as-git"),
    unlisted_omitted: Math.max(unlisted.length - MAX_UNLISTED, 0),
  };
}

/** The paths that may have changed and yet are clean now, so that the observation has no hash of them. */
async function unlistedPaths(worktree: Worktree, before: Snapshot, now: Snapshot): Promise<string[]> {
  const delta = snapshotDelta(before, now);
  if (!delta) return [];
  const committed = (await worktree.committedPaths(before.totals.head, now.totals.head)) ?? [];
  return sortedSet([...committed, ...delta.cleared]).filter((path) => !now.paths.has(path));
}

/** The paths that differ between two observations, committed or not. Undefined if Git cannot say. */
export async function pathsChangedSince(
  { worktree }: Repository,
  before: Snapshot,
  now: Snapshot,
): Promise<string[] | undefined> {
  const committed = await worktree.committedPaths(before.totals.head, now.totals.head);
  return committed && sortedSet([...changedPaths(before, now), ...committed]);
}

/** Hashes the files that the current Action declares. A file that cannot be hashed is recorded with the reason. */
export async function declareFiles(
  { worktree }: Repository,
  run: Run,
  { reads, writes, role }: Declaration,
): Promise<EventOf<"files_declared">> {
  if (run.state !== "active" || !run.current)
    throw refusal(
      run,
      "run_not_active",
      `Run ${run.id} is ${run.state}, and has no Action to declare files for.`,
    );
  const hash = async (paths: string[]) =>
    (await worktree.hashFiles(paths, "follow")).map((file) => ({ ...file, role }));
  return {
    type: "files_declared",
    action_id: run.current.id,
    reads: await hash(reads),
    writes: await hash(writes),
  };
}

export const treeOrNull = (tree: Promise<Tree>, onFailure?: (reason: string) => void): Promise<Tree | null> =>
  tree.catch((error) => {
    if (!(error instanceof GitError)) throw error;
    onFailure?.(error.message);
    return null;
  });

// Reading the tree is slow, so a step's brief and its reply share one reading. A later step loads a new Run object.
const trees = new WeakMap<Run, Promise<Tree | null>>();

/** The present tree is not needed if the Run has ended, since it has a final tree, or if no required check has run. */
const needsTree = (run: Run): boolean => run.state !== "ended" && requiredRuns(run).length > 0;

/** The required checks that have not passed on the present tree. `run` must belong to this worktree. */
export async function unmetChecksNow({ worktree }: Repository, run: Run): Promise<UnmetCheck[]> {
  if (!needsTree(run)) return unmetChecks(run, run.finalTree);
  const tree = trees.get(run) ?? treeOrNull(worktree.tree());
  trees.set(run, tree);
  return unmetChecks(run, await tree);
}

/**
 * `unmetChecksNow` for many Runs, reading the tree at most once. Checks of other worktrees' unfinished Runs are
 * `unknown`.
 */
export async function unmetChecksOfEach(
  { worktree }: Repository,
  runs: { run: Run; local: boolean }[],
): Promise<UnmetCheck[][]> {
  const isHere = ({ run, local }: (typeof runs)[number]) => local && needsTree(run);
  const tree = runs.some(isHere) ? await treeOrNull(worktree.tree()) : null;
  return runs.map((each) => unmetChecks(each.run, isHere(each) ? tree : each.run.finalTree));
}
