// What is recorded beside the events that settle an Action: its outputs, and at the end the Run's tree.
import { GitError } from "../git/git.ts";
import type { Symlinks } from "../git/inspector.ts";
import type { HashedFile } from "../protocol/snapshot.ts";
import { sortedSet } from "../protocol/text.ts";
import type { Tree } from "../run/events/audit.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";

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
  const declared = [...run.evidence.map(({ event }) => event), ...events].flatMap((event) =>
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
