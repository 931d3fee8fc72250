// Finds an ordinary main or linked worktree the way Git does, from a few small files and without running anything.
// Whatever is unusual is left to Git, so that the two never disagree.
import { accessSync, constants, existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { openRegularFile, realPath } from "../platform/files.ts";
import { isSystemError } from "../platform/system-error.ts";

/** Its paths are real and absolute. */
export interface WorktreeLocation {
  root: string;
  gitDir: string;
  commonDir: string;
}

/** The environment variables that change where Git looks, or what it accepts. */
const DISCOVERY_VARIABLES = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
  "GIT_CEILING_DIRECTORIES",
  "GIT_DISCOVERY_ACROSS_FILESYSTEM",
  "GIT_TEST_ASSUME_DIFFERENT_OWNER",
];
const MAX_FILE_BYTES = 1024 * 1024;

/** The worktree that encloses `directory`. It never waits on a file, and one that cannot be read is left to Git. */
export function locateWorktree(
  directory: string,
  env = process.env,
): WorktreeLocation | "no repository" | "ask Git" {
  // Windows has no user IDs: there, Git finds the owner in an access list.
  const user = process.geteuid?.();
  if (user === undefined || DISCOVERY_VARIABLES.some((name) => env[name] !== undefined)) return "ask Git";
  try {
    const start = realPath(directory);
    // U+FFFD stands for bytes that are not UTF-8, so this may not be the directory's name.
    if (start.includes("\uFFFD")) return "ask Git";
    const { dev } = statSync(start);
    for (let current = start; ; current = dirname(current)) {
      if (hasEntry(current, ".git")) return ordinaryWorktree(current, user) ?? "ask Git";
      // This may be a bare repository, or the inside of a Git directory.
      if (hasEntry(current, "HEAD")) return "ask Git";
      // Git does not search beyond the file system in which it starts.
      if (current === dirname(current) || statSync(dirname(current)).dev !== dev) return "no repository";
    }
  } catch (error) {
    if (isSystemError(error)) return "ask Git";
    throw error;
  }
}

/**
 * The nearest worktree at or above `path`, which need not exist, for a caller that may run nothing to find out.
 * It reads no configuration and asks nothing about owners, so the caller must have its own reason to trust the result.
 */
export function enclosingWorktree(path: string): WorktreeLocation | undefined {
  try {
    let existing = path;
    while (!existsSync(existing) && existing !== dirname(existing)) existing = dirname(existing);
    for (let root = realPath(existing); ; root = dirname(root)) {
      if (hasRepository(root)) {
        const found = directoriesOf(root);
        // Anyone can make a Git directory that names another's as its common one, and give it a configuration.
        const isOwn = found && [found.gitDir, dirname(dirname(found.gitDir))].includes(found.commonDir);
        return isOwn ? found : undefined;
      }
      if (root === dirname(root)) return undefined;
    }
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** Git passes over a `.git` directory with no HEAD. codex's sandbox makes one in its directory while a command runs. */
export function hasRepository(directory: string): boolean {
  const stats = lstatSync(join(directory, ".git"), { throwIfNoEntry: false });
  return stats !== undefined && (!stats.isDirectory() || hasEntry(directory, ".git/HEAD"));
}

const hasEntry = (directory: string, name: string): boolean =>
  lstatSync(join(directory, name), { throwIfNoEntry: false }) !== undefined;

function directoriesOf(root: string): WorktreeLocation | undefined {
  const dotGit = join(root, ".git");
  const gitDir = lstatSync(dotGit).isDirectory() ? dotGit : followPointer(dotGit, "gitdir: ");
  if (!gitDir) return undefined;
  const commonDir = hasEntry(gitDir, "commondir") ? followPointer(join(gitDir, "commondir"), "") : gitDir;
  return commonDir ? { root, gitDir, commonDir } : undefined;
}

function ordinaryWorktree(root: string, user: number): WorktreeLocation | undefined {
  const found = directoriesOf(root);
  if (!found) return undefined;
  const { gitDir, commonDir } = found;
  const dotGit = join(root, ".git");

  // Whether another user's repository is trusted depends on `safe.directory`.
  if ([root, dotGit, gitDir, commonDir].some((path) => lstatSync(path).uid !== user)) return undefined;
  if (!/^(ref: refs\/|[0-9a-f]{40})/.test(readText(join(gitDir, "HEAD")) ?? "")) return undefined;
  for (const name of ["objects", "refs"]) accessSync(join(commonDir, name), constants.X_OK);
  const configs = [join(commonDir, "config"), ...[join(gitDir, "config.worktree")].filter(existsSync)];
  return configs.map(readText).every(isOrdinaryConfig) ? found : undefined;
}

/** The real path of the directory that `file` names after `prefix`. */
function followPointer(file: string, prefix: string): string | undefined {
  const target = /^([^\0\r\n\uFFFD]+)[\r\n]*$/.exec(readText(file) ?? "")?.[1];
  if (!target?.startsWith(prefix)) return undefined;
  const path = target.slice(prefix.length);
  // Not `join`, which would cancel a `..` against the symlink before it.
  const real = realPath(isAbsolute(path) ? path : `${dirname(file)}/${path}`);
  return real.includes("\uFFFD") ? undefined : real;
}

/** Undefined if it is too large. Throws unless it is a regular file. */
function readText(path: string): string | undefined {
  using file = openRegularFile(path, constants.O_RDONLY);
  return file.stats.size <= MAX_FILE_BYTES ? readFileSync(file.fd, "utf8") : undefined;
}

const BLANK_OR_COMMENT = /^[ \t]*([#;].*)?$/;
const SECTION = /^[ \t]*\[([a-z0-9.-]+)(?: "[^"\\]*")?\]$/i;
/** A name, and a value on one line with its quotes closed and only the escapes that Git knows. */
const SETTING =
  /^[ \t]*([a-zA-Z][a-zA-Z0-9-]*)[ \t]*=((?:[^"\\#;]|\\["\\ntb]|"(?:[^"\\]|\\["\\ntb])*")*)(?:[#;].*)?$/;

/** Whether it is written plainly, and has no setting that moves the worktree or that some Git would refuse. */
function isOrdinaryConfig(text: string | undefined): boolean {
  if (text === undefined) return false;
  let section = "";
  for (const line of text.split(/\r?\n/)) {
    if (BLANK_OR_COMMENT.test(line)) continue;
    const header = SECTION.exec(line)?.[1];
    const [, name, value = ""] = SETTING.exec(line) ?? [];
    if (header) section = header.toLowerCase();
    else if (!name || !isOrdinarySetting(section, name.toLowerCase(), value.trim())) return false;
  }
  return true;
}

function isOrdinarySetting(section: string, name: string, value: string): boolean {
  // A sparse checkout sets this one, which only makes Git read `config.worktree` too.
  if (section.startsWith("extensions")) return name === "worktreeconfig" && value === "true";
  if (section !== "core") return true;
  if (name === "bare") return value === "false";
  if (name === "repositoryformatversion") return value === "0" || value === "1";
  return name !== "worktree";
}
