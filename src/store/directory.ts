// A journal's directory: creating, listing, measuring and deleting it, and the files beside the journal.
// It is built aside and renamed into place, and renamed away to be deleted, so that it is never seen half there.
import { join } from "node:path";
import type { Disk, Lock } from "../platform/disk.ts";
import { createFile, whenLocked } from "../platform/disk.ts";
import { hasCode } from "../platform/system-error.ts";
import { SlipwayError } from "../protocol/errors.ts";
import { busy, during, notKnownDurable, writeFailure } from "./failures.ts";
import type { Folder, HeldJournal, Located } from "./held.ts";
import { journalPaths } from "./kind.ts";
import { type Materials, storeMaterials } from "./materials.ts";

const PREFIX = ".starting-";
/** The name of the unfinished directory inside the one that holds it. */
const DRAFT = "run";

interface Contents {
  lines: Iterable<Buffer>;
  materials?: Materials;
  /** Other files in the directory, by name. */
  beside?: Record<string, Buffer>;
}

/** A lock on a new journal, held until the user has been told its ID. */
export interface StartClaim extends Disposable {
  runId: string;
  /** Call once the ID has reached the caller. */
  finish(): void;
}

/**
 * Creates a journal with a newly generated ID. It is built in `.starting-ID`, which then stays, empty and locked, until
 * the caller has been told the ID. One that is found unlocked is therefore from a command that died, whose retry can
 * take over that journal instead of starting a second.
 */
export async function startJournal(journal: Located<unknown>, contents: Contents): Promise<StartClaim> {
  const { id, disk, paths } = journal;
  const holder = join(paths.folder, PREFIX + id);
  for (const directory of [paths.store, paths.folder, holder]) disk.ensureDirectory(directory);
  const start = await whenLocked(disk, holder, "exclusive", (lock) => claim(disk, holder, id, lock));
  try {
    buildAndRename(journal, holder, contents);
    return start;
  } catch (error) {
    using failed = start;
    failed.finish();
    throw error;
  }
}

/**
 * Creates a journal whose ID another process may be creating too. Returns false, with nothing changed, if it exists.
 */
export async function placeJournal(
  journal: Located<unknown>,
  contents: Contents,
  waitMs?: number,
): Promise<boolean> {
  const { disk, paths } = journal;
  const holder = join(paths.folder, ".arriving");
  const place = (lock: Lock) => {
    using _ = lock;
    disk.remove(join(holder, DRAFT));
    if (disk.kind(paths.directory) !== "missing") return false;
    buildAndRename(journal, holder, contents);
    during("journal_sync", notKnownDurable(journal), () => disk.syncDirectory(paths.folder));
    return true;
  };
  try {
    for (const directory of [paths.store, paths.folder, holder]) disk.ensureDirectory(directory);
    return await whenLocked(disk, holder, "exclusive", place, waitMs);
  } catch (error) {
    if (error instanceof SlipwayError) throw error;
    throw hasCode(error, "EBUSY") ? busy(journal, true) : writeFailure(paths.store)("create", error);
  }
}

function buildAndRename(
  { kind, id, disk, paths }: Located<unknown>,
  holder: string,
  contents: Contents,
): void {
  const { lines, materials = new Map(), beside = {} } = contents;
  const draft = journalPaths(kind, join(holder, DRAFT));
  disk.ensureDirectory(draft.directory);
  storeMaterials(disk, draft, id, materials);
  {
    using file = disk.open(draft.journal, "create");
    let offset = 0;
    for (const line of lines) {
      file.write(offset, line);
      offset += line.length;
    }
    file.sync();
  }
  for (const [name, bytes] of Object.entries(beside)) createFile(disk, join(draft.directory, name), bytes);
  if (draft.lockFile) disk.open(draft.lockFile, "create")[Symbol.dispose]();
  disk.syncDirectory(draft.directory);
  disk.rename(draft.directory, paths.directory);
}

/**
 * Claims each journal whose `startJournal` died after the rename, and deletes the drafts of those that died before it.
 */
export function* abandonedStarts({ disk, paths }: Folder<unknown>, names: string[]): Generator<StartClaim> {
  for (const name of names.filter((each) => each.startsWith(PREFIX))) {
    const holder = join(paths.folder, name);
    const lock = tryLockIfPresent(disk, holder);
    if (!lock) continue;
    const start = claim(disk, holder, name.slice(PREFIX.length), lock);
    if (!lock.isDetached() && disk.kind(join(paths.folder, start.runId)) === "directory") {
      yield start;
      continue;
    }
    using unfinished = start;
    // An empty holder may belong to a live process that is just about to lock it.
    if (disk.kind(join(holder, DRAFT)) !== "missing") unfinished.finish();
  }
}

function tryLockIfPresent(disk: Disk, directory: string): Lock | undefined {
  try {
    return disk.tryLock(directory, "exclusive");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR", "ELOOP")) return undefined;
    throw error;
  }
}

function claim(disk: Disk, holder: string, runId: string, lock: Lock): StartClaim {
  return {
    runId,
    finish() {
      try {
        disk.remove(holder);
      } catch {
        // The command's result stands, and the next start tries again.
      }
    },
    [Symbol.dispose]: () => lock[Symbol.dispose](),
  };
}

const REMOVING = ".removing-";

/** Every regular file under `directory`, by its path from there with forward slashes. No symlink is followed. */
export function filesUnder(disk: Disk, directory: string): string[] {
  return disk
    .list(directory)
    .sort()
    .flatMap((name) => {
      const kind = disk.kind(join(directory, name));
      if (kind === "directory")
        return filesUnder(disk, join(directory, name)).map((each) => `${name}/${each}`);
      return kind === "file" ? [name] : [];
    });
}

export function sizeOfFiles(disk: Disk, directory: string): number {
  let total = 0;
  for (const name of filesUnder(disk, directory)) {
    try {
      using file = disk.open(join(directory, name), "read");
      total += file.size();
    } catch (error) {
      // The file was a temporary one, which a writer has renamed since it was listed.
      if (!hasCode(error, "ENOENT")) throw error;
    }
  }
  return total;
}

/**
 * Renames the directory to a name that is not a valid ID, then deletes it. `sweepRemovals` finishes the job after a
 * crash.
 */
export function removeJournal(held: HeldJournal<unknown>): void {
  const { id, disk, paths } = held;
  const renamed = join(paths.folder, REMOVING + id);
  during("remove", writeFailure(paths.store), () => {
    disk.remove(renamed);
    disk.rename(paths.directory, renamed);
  });
  during("remove", notKnownDurable(held), () => {
    disk.syncDirectory(paths.folder);
    disk.remove(renamed);
  });
}

export function sweepRemovals(disk: Disk, folder: string, names: string[]): void {
  const renamed = names.filter((name) => name.startsWith(REMOVING));
  // The rename must be durable first, or a power cut could bring back the directory with some of its files gone.
  if (renamed.length > 0) disk.syncDirectory(folder);
  for (const name of renamed) disk.remove(join(folder, name));
}

/** Appends without syncing. A file that would exceed `limit` is first rotated to `NAME.1`, replacing any older one. */
export function appendSideFile(
  { disk, paths }: HeldJournal<unknown>,
  name: string,
  bytes: Uint8Array,
  limit: number,
): void {
  const path = join(paths.directory, name);
  if (disk.kind(path) !== "missing") {
    {
      using file = disk.open(path, "update");
      const size = file.size();
      if (size + bytes.length <= limit) {
        file.write(size, bytes);
        return;
      }
    }
    disk.rename(path, `${path}.1`);
  }
  using file = disk.open(path, "create");
  file.write(0, bytes);
}
