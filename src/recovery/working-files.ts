// The files of the store that are no part of any record: each worktree's last look, and what killed writers left.
import { join } from "node:path";
import { CONVERSATIONS } from "../engine/conversations.ts";
import { MARK_FOLDERS } from "../engine/forgotten.ts";
import { type Disk, whenLocked } from "../platform/disk.ts";
import { hasCode } from "../platform/system-error.ts";
import { filesUnder } from "../store/directory.ts";
import { RUNS, storePaths } from "../store/kind.ts";

/** Each of these has a way of its own to be searched and cleared. */
const NOT_WORKING_FILES: string[] = ["snapshots", "index", ...MARK_FOLDERS];

/** A look holds its worktree's lock for up to a hook's deadline. */
const LOCK_WAIT_MS = 30_000;

/**
 * Calls `visit` with the path of each, from the store. A file in a directory such as `worktrees/KEY` is visited under
 * that directory's lock, so no writer is part of the way through.
 */
export async function visitWorkingFiles(
  disk: Disk,
  commonDir: string,
  visit: (path: string, name: string) => void,
): Promise<void> {
  const { store } = storePaths(commonDir);
  const visitOne = (name: string) => {
    try {
      if (disk.kind(join(store, name)) === "file") visit(join(store, name), name);
    } catch (error) {
      // Its writer deletes it without the lock, once its events are in their journals.
      if (!hasCode(error, "ENOENT")) throw error;
    }
  };
  const namesIn = (directory: string) => (disk.kind(directory) === "directory" ? disk.list(directory) : []);

  for (const folder of namesIn(store).filter((name) => !NOT_WORKING_FILES.includes(name))) {
    visitOne(folder);
    const journals = [RUNS, CONVERSATIONS].find((kind) => kind.folder === folder);
    for (const name of namesIn(join(store, folder)).filter((each) => !journals?.idPattern.test(each))) {
      const directory = join(store, folder, name);
      visitOne(`${folder}/${name}`);
      if (disk.kind(directory) !== "directory") continue;
      using _ = await whenLocked(disk, directory, "exclusive", (lock) => lock, LOCK_WAIT_MS);
      for (const file of filesUnder(disk, directory)) visitOne(`${folder}/${name}/${file}`);
    }
  }
}
