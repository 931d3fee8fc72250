import { basename, dirname, join } from "node:path";
import type { Disk, Lock, LockMode } from "./disk.ts";
import { hasCode, systemError } from "./system-error.ts";

export const LOCK_WAIT_MS = 5000;
const LONGEST_PAUSE_MS = 25;

/**
 * Waits for a lock and hands it to `use`, which must release it. Fails with EBUSY after `waitMs`.
 * A free lock is handed over before the first `await`, so any number of these can be pending at once.
 */
export async function whenLocked<T>(
  disk: Pick<Disk, "tryLock">,
  directory: string,
  mode: LockMode,
  use: (lock: Lock) => T,
  waitMs = LOCK_WAIT_MS,
): Promise<T> {
  let deadline: number | undefined;
  for (let pause = 2; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const lock = disk.tryLock(directory, mode);
    if (lock) return use(lock);
    deadline ??= performance.now() + waitMs;
    if (performance.now() > deadline) throw systemError("EBUSY", `${directory} is locked by another process`);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** Creates a file and syncs its content. Its name is durable once its directory is synced. */
export function createFile(disk: Disk, path: string, bytes: Uint8Array): void {
  using file = disk.open(path, "create");
  file.write(0, bytes);
  file.sync();
}

/** Gives `path` its new content whole or not at all. The caller holds the lock on its directory. */
export function replaceFile(disk: Disk, path: string, bytes: Uint8Array): void {
  // One fixed name, so that crashes leave at most one such file behind.
  const draft = join(dirname(path), `.${basename(path)}.tmp`);
  if (disk.kind(draft) !== "missing") disk.remove(draft);
  createFile(disk, draft, bytes);
  disk.rename(draft, path);
}

/** The content of a small file; undefined if it is absent, not a regular file or larger than `limit`. */
export function readSmallFile(disk: Disk, path: string, limit: number): Buffer | undefined {
  try {
    using file = disk.open(path, "read");
    const size = file.size();
    return size > limit ? undefined : file.read(0, size);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ELOOP", "EINVAL", "EISDIR")) return undefined;
    throw error;
  }
}
