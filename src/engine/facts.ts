// What is recorded beside the events that settle an Action: its outputs, and at the end the Run's tree.
import { GitError } from "../git/git.ts";
import type { Symlinks } from "../git/inspector.ts";
import type { HashedFile } from "../protocol/snapshot.ts";
import { sortedSet } from "../protocol/text.ts";
import { refusal } from "../run/decide/common.ts";
import type { Tree } from "../run/events/audit.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { finalTree, requiredRuns, type UnmetCheck, unmetChecks } from "../run/unresolved.ts";
import type { Repository } from "./repository.ts";

/** A rebase can touch any number of paths. */
const MAX_UNLISTED = 200;

export interface EvidenceSource {
  /** Throws a `GitError` if Git cannot say. */
  tree(): Promise<Tree>;
  hashFiles(paths: string[], symlinks: Symlinks): Promise<HashedFile[]>;
  /** Undefined if Git can no longer tell. */
  committedPaths(from: string, to: string): Promise<string[] | undefined>;
}

/** `events` and the evidence that goes with them. `run` has not had them yet. Most need none, and cost nothing. */
export async function withEvidence(
  source: EvidenceSource,
  run: Run,
  events: RunEvent[],
): Promise<RunEvent[]> {
  const settles = events.some(({ type }) => type === "outcome_submitted" || type === "action_skipped");
  if (!settles || !run.current) return events;
  const evidence = await outputs(source, run, run.current.id, events);
  if (events.some(({ type }) => type === "run_ended"))
    evidence.push({ type: "final_tree_observed", tree: await treeOrNull(source.tree()) });
  // Not last, where they would be taken for the next Action's.
  const next = events.findIndex(({ type }) => type === "action_issued" || type === "run_ended");
  return events.toSpliced(next < 0 ? events.length : next, 0, ...evidence);
}

export const treeOrNull = (tree: Promise<Tree>, onFailure?: (reason: string) => void): Promise<Tree | null> =>
  tree.catch((error) => {
    if (!(error instanceof GitError)) throw error;
    onFailure?.(error.message);
    return null;
  });

async function outputs(
  source: EvidenceSource,
  run: Run,
  action_id: string,
  events: RunEvent[],
): Promise<RunEvent[]> {
  const declared = [...run.declarations, ...events].flatMap((event) =>
    event.type === "files_declared" && event.action_id === action_id
      ? event.writes.map(({ path }) => path)
      : [],
  );
  const observed = events.find((event): event is EventOf<"git_observed"> => event.type === "git_observed");
  const unlisted = await unlistedPaths(source, run, observed?.git);
  if (declared.length + unlisted.length === 0) return [];
  return [
    {
      type: "outputs_hashed",
      action_id,
      declared: await source.hashFiles(sortedSet(declared), "follow"),
      unlisted: await source.hashFiles(unlisted.slice(0, MAX_UNLISTED), "as-git"),
      unlisted_omitted: Math.max(unlisted.length - MAX_UNLISTED, 0),
    },
  ];
}

/** The paths that may have changed and yet are clean now, so that the observation has no hash of them. */
async function unlistedPaths(
  source: EvidenceSource,
  run: Run,
  delta: EventOf<"git_observed">["git"],
): Promise<string[]> {
  if (!delta) return [];
  const { totals, paths } = run.currentGit;
  const committed = (await source.committedPaths(totals.head, delta.totals.head)) ?? [];
  const [entered, cleared] = [new Set(delta.paths.map(({ path }) => path)), new Set(delta.cleared)];
  const isDirty = (path: string) => entered.has(path) || (paths.has(path) && !cleared.has(path));
  return sortedSet([...committed, ...cleared]).filter((path) => !isDirty(path));
}

// Each load makes a new Run, so a step's brief and its reply share one look at the tree and a later step takes another.
const trees = new WeakMap<Run, Promise<Tree | null>>();

/** An ended Run has its final tree, and a check that never ran is missing on any. */
const needsTree = (run: Run): boolean => run.state !== "ended" && requiredRuns(run).length > 0;

/** For a Run of this worktree. */
export async function unmetChecksNow({ worktree }: Repository, run: Run): Promise<UnmetCheck[]> {
  if (!needsTree(run)) return unmetChecks(run, finalTree(run));
  const tree = trees.get(run) ?? treeOrNull(worktree.tree());
  trees.set(run, tree);
  return unmetChecks(run, await tree);
}

/** Git is asked once at most, and not about another worktree, whose Runs' checks are then `unknown`. */
export async function unmetChecksOfEach(
  { worktree }: Repository,
  runs: { run: Run; local: boolean }[],
): Promise<UnmetCheck[][]> {
  const isHere = ({ run, local }: (typeof runs)[number]) => local && needsTree(run);
  const tree = runs.some(isHere) ? await treeOrNull(worktree.tree()) : null;
  return runs.map((each) => unmetChecks(each.run, isHere(each) ? tree : finalTree(each.run)));
}

// The files that an agent says an Action reads and writes.

/** Paths are from the root of the worktree. */
export interface Declaration {
  reads: string[];
  writes: string[];
  role: string | null;
}

/** For the Run's current Action. A file that cannot be hashed is recorded with the reason. */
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
