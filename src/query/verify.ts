// Why a Run's passing checks may say nothing about the work at hand.

import type { Tree } from "../run/events/audit.ts";
import type { Run } from "../run/run.ts";
import { finalTree, isSameTree } from "../run/unresolved.ts";

export interface RelevanceNotice {
  code: "worktree_changed" | "worktree_unread" | "other_branch";
  message: string;
}

/** `tree` is this worktree's; null if it could not be read. */
export function treeNotice(run: Run, tree: Tree | null, isOwnWorktree: boolean): RelevanceNotice | undefined {
  const final = finalTree(run);
  if (!final || (tree && isSameTree(final, tree))) return undefined;
  if (!tree)
    return {
      code: "worktree_unread",
      message: "The worktree could not be read, and may have changed since the Run ended.",
    };
  const fact = isOwnWorktree
    ? "The worktree has changed since the Run ended"
    : "This worktree differs from what the Run ended with";
  return {
    code: "worktree_changed",
    message: `${fact}. Its checks say nothing about the files as they are now.`,
  };
}

const place = (branch: string | null): string =>
  branch === null ? "a detached HEAD" : `the branch ${branch}`;

/** For a Run that was picked for the user. `branch` is the one checked out. */
export function branchNotice(run: Run, branch: string | null): RelevanceNotice | undefined {
  if (run.branch === branch) return undefined;
  const message = `No RUN was given, and this one (${run.slug}) was started on ${place(run.branch)}, while you are on ${place(branch)}.`;
  return { code: "other_branch", message };
}
