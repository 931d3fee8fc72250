// A journal's directory as plain files: listing, measuring and deleting it, and the files beside the journal.
import { join } from "node:path";
import type { Disk } from "../platform/disk.ts";
import { hasCode } from "../platform/system-error.ts";
import { during, notAdmitted, notKnownDurable } from "./failures.ts";
import type { HeldJournal } from "./held.ts";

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
      // A draft that a mutation has renamed meanwhile.
      if (!hasCode(error, "ENOENT")) throw error;
    }
  }
  return total;
}

/** The rename is the deletion: its new name is no valid ID, and `sweepRemovals` clears up after a crash. */
export function removeJournal(held: HeldJournal<unknown>): void {
  const { id, disk, paths } = held;
  const doomed = join(paths.folder, REMOVING + id);
  during("remove", notAdmitted(paths.store), () => {
    disk.remove(doomed);
    disk.rename(paths.directory, doomed);
  });
  during("remove", notKnownDurable(held), () => {
    disk.syncDirectory(paths.folder);
    disk.remove(doomed);
  });
}

export function sweepRemovals(disk: Disk, folder: string, names: string[]): void {
  const doomed = names.filter((name) => name.startsWith(REMOVING));
  // Or a power cut could bring back the directory with some of its files gone.
  if (doomed.length > 0) disk.syncDirectory(folder);
  for (const name of doomed) disk.remove(join(folder, name));
}

/** Not synced. A file that would pass `limit` first becomes `NAME.1`, which replaces the one before. */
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
