// Which of a repository's worktrees a directory is in, or was in. It reads a few files, and runs nothing.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isDirectory, pathsIn, physical, realPath } from "../platform/files.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { hasRepository } from "./locate.ts";

export type RepositoryPaths = Pick<WorkspaceIdentity, "worktree_root" | "git_common_dir">;

/** Those that Git knows of, whether or not they are still on disk. */
export function worktreeRoots({ worktree_root, git_common_dir }: RepositoryPaths): Set<string> {
  const linked = pathsIn(join(git_common_dir, "worktrees"))
    .map((gitDir) => join(gitDir, "gitdir"))
    .filter((pointer) => statSync(pointer, { throwIfNoEntry: false })?.isFile())
    .map((pointer) => resolve(dirname(pointer), readFileSync(pointer, "utf8").trimEnd()))
    // Another repository may have been made where a worktree was deleted.
    .filter((dotGit) => !isDirectory(dotGit));
  const main = basename(git_common_dir) === ".git" ? [git_common_dir] : [];
  return new Set([worktree_root, ...[...main, ...linked].map((dotGit) => dirname(dotGit))]);
}

/** The one of `roots` that encloses `directory`, unless a nested repository comes first. */
export function enclosingRoot(roots: ReadonlySet<string>, directory: string): string | undefined {
  let current = existsSync(directory) ? realPath(directory) : physical(directory);
  for (; !roots.has(current); current = dirname(current))
    if (current === dirname(current) || (isDirectory(current) && hasRepository(current))) return undefined;
  return current;
}
