// Where a Run may be moved to.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Arrival } from "../engine/arrival.ts";
import { refuse } from "../engine/relocation-errors.ts";
import { discoverWorkspace } from "../git/discover.ts";
import { GitError } from "../git/git.ts";
import { hasAnyCommit, rootCommits } from "../git/history.ts";
import { realPath } from "../platform/real-path.ts";
import { hasCode } from "../platform/system-error.ts";
import { UNBORN } from "../protocol/snapshot.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import type { Run } from "../run/run.ts";

const ADD_ONE = '"git worktree add" makes a worktree.';

/** The worktree whose top is `directory`. */
export async function findDestination(directory: string): Promise<WorkspaceIdentity> {
  const path = resolve(directory);
  if (!isDirectory(directory)) throw refuse("workdir_not_found", `There is no directory ${path}. ${ADD_ONE}`);
  const workspace = await discoverWorkspace(directory).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    throw refuse(
      "workdir_not_worktree",
      `${path} exists, but is not a Git worktree: ${error.message}. ${ADD_ONE}`,
    );
  });
  // An emptied worktree inside another would otherwise send the Run to the outer one.
  if (workspace.worktree_root === realPath(directory)) return workspace;
  throw refuse(
    "workdir_not_worktree",
    `${path} is not the top of a worktree. It is inside ${workspace.worktree_root}; name that, if you mean it.`,
  );
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG")) return false;
    throw error;
  }
}

/** Whether a Run in the store of `workspace` was started in that repository or a clone of it. */
export async function kinship(
  workspace: WorkspaceIdentity,
  run: Run,
  arrival: Arrival | undefined,
): Promise<"same" | "different" | "unknown"> {
  const root = workspace.worktree_root;
  if (arrival) {
    // Not by the Run's own commits, which its checkpoints would have brought into any repository.
    const [theirs, ours] = [arrival.root_commits, await rootCommits(root)];
    if (!theirs || !ours) return "unknown";
    return theirs.some((commit) => ours.includes(commit)) ? "same" : "different";
  }
  if (run.workspace.git_common_dir === workspace.git_common_dir) return "same";
  // The repository was moved with its store, or the Run's directory was copied here.
  const seen = [run.initialGit, run.currentGit]
    .map(({ totals }) => totals.head)
    .filter((head) => head !== UNBORN);
  return seen.length === 0 || (await hasAnyCommit(root, seen)) ? "same" : "unknown";
}
