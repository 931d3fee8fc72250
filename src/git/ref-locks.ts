// Git locks a ref by creating NAME.lock beside it. If Git is killed, that file stays and blocks every later update.
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isSystemError } from "../platform/system-error.ts";

/** A running Git holds a ref's lock for milliseconds, and by default waits a tenth of a second for another's. */
const STALE_AFTER_MS = 2000;

/** Removes the abandoned locks of one ref, or of all refs under a prefix. Only for refs that are slipway's own. */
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
