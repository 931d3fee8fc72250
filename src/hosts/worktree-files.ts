// Reads paths in the worktree. It follows a symlink only if that leads to another directory of the worktree.
import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { ancestorsOf, realPath } from "../platform/files.ts";
import { isSystemError } from "../platform/system-error.ts";

const MAX_FILE = 1024 * 1024;

export type PathState =
  | { kind: "missing" | "directory" }
  | { kind: "file"; bytes: Buffer; mode: number }
  /** Too large to be ours, or a special file. */
  | { kind: "other" }
  /** It is a symlink, is unreadable, or lies behind a refused symlink or a file. */
  | { kind: "blocked"; reason: string };

export function readPath(root: string, path: string, limit = MAX_FILE): PathState {
  try {
    for (const each of [...ancestorsOf(path), path]) {
      const stats = lstatSync(join(root, each), { throwIfNoEntry: false });
      if (!stats) return { kind: "missing" };
      if (stats.isSymbolicLink()) {
        if (each === path) return { kind: "blocked", reason: `${each} is a symlink` };
        const problem = linkProblem(root, join(root, each));
        if (problem) return { kind: "blocked", reason: `${each} is a symlink that ${problem}` };
        continue;
      }
      if (stats.isDirectory()) continue;
      if (each !== path) return { kind: "blocked", reason: `${each} is not a directory` };
      if (!stats.isFile() || stats.size > limit) return { kind: "other" };
      return { kind: "file", bytes: readFileSync(join(root, path)), mode: stats.mode & 0o777 };
    }
    return { kind: "directory" };
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return { kind: "blocked", reason: `${path} cannot be read (${error.code})` };
  }
}

function linkProblem(root: string, link: string): string | undefined {
  if (!statSync(link, { throwIfNoEntry: false })?.isDirectory()) return "leads to no directory";
  const target = relative(realPath(root), realPath(link));
  const names = target.split(sep);
  if (isAbsolute(target) || names[0] === "..") return "leaves the worktree";
  const entersGit = names.some((_, index) => isGitDirectory(join(root, ...names.slice(0, index + 1))));
  return entersGit ? "enters a Git directory" : undefined;
}

/** `git init --separate-git-dir` can give one any name. */
const isGitDirectory = (directory: string): boolean =>
  basename(directory).toLowerCase() === ".git" ||
  ["HEAD", "objects", "refs"].every((name) => existsSync(join(directory, name)));

/** Where a file really is, or would be once written. */
export const resolvedPath = (path: string): string =>
  existsSync(path) ? realPath(path) : join(resolvedPath(dirname(path)), basename(path));
