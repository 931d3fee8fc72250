// The directories of a worktree, for whatever puts files back into one: what is in the way, and what is left empty.
import { ancestorsOf, fromRoot } from "../platform/files.ts";
import type { RawEdits, RawFiles, RawStat } from "../platform/raw-file-types.ts";
import { fileType } from "../platform/raw-files.ts";
import { hasCode } from "../platform/system-error.ts";
import { absolutePath, lstatIfPresent } from "./checkpoint/work.ts";
import { type ByteString, toByteString } from "./file-names.ts";

/** The worktree's files, seen without ever passing through a symlink. It looks at each parent only once. */
export class WorktreeLayout {
  readonly #root: string;
  readonly #files: RawFiles;
  readonly #ancestors = new Map<ByteString, RawStat | undefined>();

  constructor(root: string, files: RawFiles) {
    this.#root = root;
    this.#files = files;
  }

  /** What is at `path`, or else the ancestor that is something other than a directory. */
  look(path: ByteString): { stat?: RawStat; blocker?: ByteString } {
    for (const ancestor of ancestorsOf(path)) {
      if (!this.#ancestors.has(ancestor)) this.#ancestors.set(ancestor, this.#stat(ancestor));
      const stat = this.#ancestors.get(ancestor);
      if (!stat) return {};
      if (fileType(stat) !== "directory") return { blocker: ancestor };
    }
    return { stat: this.#stat(path) };
  }

  /**
   * `directory` and its subdirectories, deepest first, if deleting the files in `gone` would empty it. Otherwise
   * undefined.
   */
  emptiedBy(gone: Set<ByteString>, directory: ByteString): ByteString[] | undefined {
    const directories = [directory];
    for (const parent of directories) {
      for (const name of this.#files.list(absolutePath(this.#root, parent))) {
        const path = `${parent}/${name.toString("latin1")}`;
        const stat = this.#stat(path);
        if (stat && fileType(stat) === "directory") directories.push(path);
        else if (!gone.has(path)) return undefined;
      }
    }
    return directories.reverse();
  }

  #stat(path: ByteString): RawStat | undefined {
    return lstatIfPresent(this.#files, absolutePath(this.#root, path));
  }
}

/** As Git does after it deletes files. Like Git, it spares the directory that the user is in. */
export function removeEmptyParents(files: RawFiles & RawEdits, root: string, deleted: ByteString[]): void {
  const layout = new WorktreeLayout(root, files);
  const current = toByteString(fromRoot(root, process.cwd()));
  for (const parent of [...new Set(deleted.flatMap(ancestorsOf))].sort().reverse()) {
    const { stat } = layout.look(parent);
    if (parent === current || !stat || fileType(stat) !== "directory") continue;
    try {
      files.rmdir(absolutePath(root, parent));
    } catch (error) {
      if (!hasCode(error, "ENOTEMPTY", "EEXIST", "EBUSY", "ENOENT", "EACCES")) throw error;
    }
  }
}
