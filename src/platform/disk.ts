// The interface through which the store reaches the disk, and the durable operations that are built on it.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { RegularFile } from "./files.ts";
import { hasCode, systemError } from "./system-error.ts";
/**
 * Everything that the store asks of an operating system. No method follows a symlink in the
 * last component of its path, and failures are thrown with a `code` as node:fs throws them.
 */
export interface Disk {
  kind(path: string): EntryKind;
  list(directory: string): string[];
  /** Creates a directory that only its owner can enter, or makes an existing one so. */
  ensureDirectory(path: string): void;
  /** Opens a regular file. `create` makes an owner-only one, and fails with EEXIST on any existing entry. */
  open(path: string, purpose: "read" | "update" | "create"): DiskFile;
  /** Atomic; replaces a file at `to`. Durable once the directory is synced. */
  rename(from: string, to: string): void;
  /** Removes a file or a whole directory, if it is there. */
  remove(path: string): void;
  syncDirectory(path: string): void;
  /** Never waits: returns undefined if another process is in the way. The lock dies with its process. */
  tryLock(directory: string, mode: LockMode): Lock | undefined;
}

export type EntryKind = "file" | "directory" | "other" | "missing";
export type LockMode = "shared" | "exclusive";

export interface DiskFile extends Disposable {
  /** The file's size when it was opened. */
  size(): number;
  /** Shorter than `length` only at the end of the file. */
  read(offset: number, length: number): Buffer;
  /** Writes every byte or throws, in which case any prefix may have been written. */
  write(offset: number, bytes: Uint8Array): void;
  truncate(size: number): void;
  sync(): void;
}

export interface Lock extends Disposable {
  /** Whether the locked directory is no longer the one at its path, so that the lock guards nothing. */
  isDetached(): boolean;
}

/** Wraps an open file. Disposing of the result closes it. */
export function diskFile(file: RegularFile, sync: (fd: number) => void): DiskFile {
  const { fd } = file;
  return {
    size: () => file.stats.size,
    read(offset, length) {
      const bytes = Buffer.allocUnsafe(length);
      let filled = 0;
      while (filled < length) {
        const count = fs.readSync(fd, bytes, filled, length - filled, offset + filled);
        if (count === 0) break;
        filled += count;
      }
      return bytes.subarray(0, filled);
    },
    write(offset, bytes) {
      // On a full disk the first write is merely short; only the next one fails.
      for (let done = 0; done < bytes.length; ) {
        done += fs.writeSync(fd, bytes, done, bytes.length - done, offset + done);
      }
    },
    truncate: (size) => fs.ftruncateSync(fd, size),
    sync: () => sync(fd),
    [Symbol.dispose]: file[Symbol.dispose],
  };
}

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
