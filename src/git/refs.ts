// Lists, deletes and unlocks refs.
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isSystemError } from "../platform/system-error.ts";
import { GitError, git, gitLines } from "./git.ts";

export const OUR_REFS = "refs/slipway/";
export const MIRRORS = `${OUR_REFS}remotes/`;

/** The local ref that mirrors `ref`. A remote's name may have slashes in it. */
export const mirrorOf = (remote: string, ref: string): string =>
  `${MIRRORS}${remote.replaceAll("%", "%25").replaceAll("/", "%2F")}/${ref.slice(OUR_REFS.length)}`;

export const isEvidenceRef = (name: string): boolean =>
  /^refs\/slipway\/(remotes\/[^/]+\/)?evidence\//.test(name);

/** Every ref under `refs/slipway/` that is not evidence belongs to the Run whose ID is the last component of its name. */
export interface RunRef {
  name: string;
  runId: string;
  target: string;
}

/**
 * Whether this clone's own commands write it: a checkpoint, or the mirror of a remote's ref. What
 * another clone pushes here has other names, and may be the only copy of its work.
 */
export const isOwnRef = ({ name }: RunRef): boolean => /^refs\/slipway\/(checkpoints|remotes)\//.test(name);

/** Targets by name. Git reads only the refs under these prefixes. */
export async function listRefs(root: string, prefixes: string[]): Promise<Map<string, string>> {
  const chunks: Uint8Array[] = [];
  const args = ["for-each-ref", "--format=%(objectname) %(refname)", ...prefixes];
  await git(root, args, { onStdout: (chunk) => chunks.push(chunk) });
  const lines = Buffer.concat(chunks)
    .toString()
    .matchAll(/(\w+) ([^\n]+)\n/g);
  return new Map(lines.map(([, target = "", name = ""]) => [name, target]));
}

export async function listRunRefs(root: string, prefix = OUR_REFS): Promise<RunRef[]> {
  return [...(await listRefs(root, [prefix]))]
    .filter(([name]) => !isEvidenceRef(name))
    .map(([name, target]) => ({ name, runId: name.slice(name.lastIndexOf("/") + 1), target }));
}

/** Deletes all or none: none if one has moved since it was listed. A symbolic ref goes, not its target. */
export async function deleteRunRefs(root: string, refs: RunRef[]): Promise<void> {
  if (refs.length === 0) return;
  const input = Buffer.from(refs.map(({ name, target }) => `delete ${name} ${target}\n`).join(""));
  await git(root, ["update-ref", "--no-deref", "--stdin"], { input });
}

/** The bytes on disk of the objects that no ref outside `refs/slipway/` holds, and `refs` do; null if one is damaged. */
export async function diskUsageOf(root: string, refs: RunRef[]): Promise<number | null> {
  if (refs.length === 0) return 0;
  const input = Buffer.from(refs.map(({ target }) => `${target}\n`).join(""));
  const args = [
    "rev-list",
    "--disk-usage",
    "--objects",
    "--stdin",
    "--not",
    "--exclude=refs/slipway/*",
    "--all",
  ];
  return git(root, args, { input }).then(Number, (error) => {
    if (error instanceof GitError) return null;
    throw error;
  });
}

/** A branch at `commit` that no worktree has checked out. */
export async function freeBranchAt(root: string, commit: string): Promise<string | undefined> {
  const format = "--format=%(if)%(worktreepath)%(then)%(else)%(refname:lstrip=2)%(end)";
  return (await gitLines(root, ["for-each-ref", `--points-at=${commit}`, format, "refs/heads/"])).find(
    Boolean,
  );
}

/** A running Git holds a ref's lock for milliseconds, and by default waits a tenth of a second for another's. */
const STALE_AFTER_MS = 2000;

/**
 * Git locks a ref by creating NAME.lock beside it. If Git is killed, that file stays and blocks every later update.
 * This removes such locks from one ref, or from all refs under a prefix. Use it only on slipway's own refs.
 */
export async function clearStaleLocks(commonDir: string, ref: string): Promise<void> {
  const modified = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.mtimeMs;
  try {
    const base = join(commonDir, ref);
    const locks = [`${base}.lock`, ...locksUnder(base)]
      .map((path) => ({ path, time: modified(path) ?? 0 }))
      .filter(({ time }) => time > 0);
    const youngest = locks.reduce((age, { time }) => Math.min(age, Date.now() - time), STALE_AFTER_MS);
    // A file server's clock may be ahead of ours.
    const wait = STALE_AFTER_MS - Math.max(youngest, 0);
    if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
    for (const { path, time } of locks) if (modified(path) === time) rmSync(path, { force: true });
  } catch (error) {
    // Git will name the lock if it is still in the way.
    if (!isSystemError(error)) throw error;
  }
}

function locksUnder(directory: string): string[] {
  if (!lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) return locksUnder(path);
    return entry.name.endsWith(".lock") ? [path] : [];
  });
}
