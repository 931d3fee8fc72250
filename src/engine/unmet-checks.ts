import { finalTree } from "../run/check-verdict.ts";
import type { Tree } from "../run/events/audit.ts";
import type { Run } from "../run/run.ts";
import { requiredRuns, type UnmetCheck, unmetChecks } from "../run/unresolved.ts";
import { treeOrNull } from "./evidence.ts";
import type { Repository } from "./repository.ts";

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
