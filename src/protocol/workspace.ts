import { digest, tagged } from "./digest.ts";

/** One Git worktree. Its paths are real and absolute. */
export interface WorkspaceIdentity {
  version: 1;
  worktree_root: string;
  git_dir: string;
  git_common_dir: string;
  id: string;
}

/** Where a command ran: a worktree, or some directory outside any. */
export type WorkspacePlace = Pick<WorkspaceIdentity, "id" | "worktree_root">;

export function workspaceIdentity(
  worktreeRoot: string,
  gitDir: string,
  commonDir: string,
): WorkspaceIdentity {
  const fields = {
    version: 1,
    worktree_root: worktreeRoot,
    git_dir: gitDir,
    git_common_dir: commonDir,
  } as const;
  return { ...fields, id: tagged(Object.entries(fields)) };
}

export function placeOutsideGit(absolutePath: string): WorkspacePlace {
  return { id: digest(`unavailable-workspace-root-v1\0${absolutePath}`), worktree_root: absolutePath };
}
