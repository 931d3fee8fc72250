// Hashes the worktree's files. Observations and lineage share these limits, so that their hashes compare.
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { realPath } from "../platform/files.ts";
import type { RawFile, RawFiles, RawStat } from "../platform/raw-file-types.ts";
import { fileType, rawFiles } from "../platform/raw-files.ts";
import { createSha256 } from "../platform/sha256.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import { digest, digestOf, type TaggedField, tagged } from "../protocol/digest.ts";
import { MAX_CONTENT_HASHED } from "../protocol/limits.ts";
import { type FileHash, type HashedFile, hashOf, type PathEntry, unhashed } from "../protocol/snapshot.ts";
import { type ByteString, toByteString, toBytes } from "./file-names.ts";

const MAX_HASHED_FILE = 16 * 1024 * 1024;
const SAMPLE = 64 * 1024;
const DEADLINE_MS = 5000;
export const MAX_NESTED_ENTRIES = 20_000;

interface Inspection {
  found: Omit<PathEntry, "path" | "category" | "state" | "stamp">;
  stat?: RawStat;
}

/** A file's metadata as a string. It changes with every write, even one that keeps the size and restores the mtime. */
export const stampOf = ({ mode, size, mtimeNs, ctimeNs }: RawStat): string =>
  `${mode} ${size} ${mtimeNs} ${ctimeNs}`;

/** Looks at the files of one observation, within its limits of bytes, time and entries. */
export class Inspector {
  bytesHashed = 0;
  byteLimitExceeded = false;
  deadlineExceeded = false;
  nestedLimitExceeded = false;

  readonly #files: RawFiles;
  readonly #deadline = performance.now() + DEADLINE_MS;
  readonly #buffer = Buffer.allocUnsafe(SAMPLE);
  #nestedEntries = 0;

  constructor(files: RawFiles) {
    this.#files = files;
  }

  inspect(absolutePath: ByteString): Inspection {
    const path = toBytes(absolutePath);
    let stat: RawStat | undefined;
    try {
      stat = this.#files.lstat(path);
      return { stat, found: this.#describe(path, stat) };
    } catch (error) {
      if (!isSystemError(error)) throw error;
      if (!stat && hasCode(error, "ENOENT", "ENOTDIR")) return { found: { observation: "missing" } };
      return { stat, found: { observation: "unreadable", size: stat?.size } };
    }
  }

  /**
   * A digest of the names and stamps under a nested repository. Git is never run there, since
   * whoever made it also wrote its configuration, which can name programs to run.
   */
  stampTree(root: ByteString): string {
    const hasher = createSha256();
    const directories = [root];
    for (const directory of directories) {
      const names = orUndefined(() => this.#files.list(toBytes(directory))) ?? [];
      for (const name of names.map((bytes) => bytes.toString("latin1")).sort()) {
        // An editor that merely polls `git status` rewrites files in there.
        if (name === ".git") continue;
        if (++this.#nestedEntries > MAX_NESTED_ENTRIES) {
          this.nestedLimitExceeded = true;
          return digestOf(hasher);
        }
        const path = `${directory}/${name}`;
        const stat = orUndefined(() => this.#files.lstat(toBytes(path)));
        if (stat && fileType(stat) === "directory") directories.push(path);
        else hasher.update(`${path.slice(root.length)}\0${stat && stampOf(stat)}\0`);
      }
    }
    return digestOf(hasher);
  }

  #describe(path: Buffer, stat: RawStat): Inspection["found"] {
    const type = fileType(stat);
    if (type === "file") return this.#describeFile(path, stat);
    if (type !== "symlink") return { observation: "non_regular", size: stat.size };
    const target = this.#files.readLink(path);
    return {
      observation: "symlink",
      size: target.length,
      content_sha256: digest(target),
      content_fingerprint_kind: "symlink_target_sha256",
    };
  }

  #describeFile(path: Buffer, stat: RawStat): Inspection["found"] {
    const { size } = stat;
    const known = { size, modified_unix_nano: String(stat.mtimeNs) };
    const isSampled = size > MAX_HASHED_FILE;
    if (!this.#mayRead(isSampled ? 3 * SAMPLE : size)) return { observation: "content_unobserved", ...known };

    using file = this.#files.open(path);
    const content_sha256 = isSampled ? this.#sample(file, size) : this.#hash(file, size);
    if (stampOf(this.#files.lstat(path)) !== stampOf(stat)) return { observation: "unreadable", size };
    return isSampled
      ? {
          observation: "oversize_sampled",
          ...known,
          content_sha256,
          content_fingerprint_kind: "oversize_samples_v1",
        }
      : { observation: "regular", ...known, content_sha256, content_fingerprint_kind: "full_sha256" };
  }

  #mayRead(bytes: number): boolean {
    if (performance.now() > this.#deadline) this.deadlineExceeded = true;
    else if (this.bytesHashed + bytes > MAX_CONTENT_HASHED) this.byteLimitExceeded = true;
    else return true;
    return false;
  }

  #read(file: RawFile, offset: number): Buffer {
    const count = file.read(this.#buffer, offset);
    this.bytesHashed += count;
    return this.#buffer.subarray(0, count);
  }

  #hash(file: RawFile, size: number): string {
    const hasher = createSha256();
    for (let offset = 0; offset < size; ) {
      const chunk = this.#read(file, offset);
      if (chunk.length === 0) break;
      hasher.update(chunk);
      offset += chunk.length;
    }
    return digestOf(hasher);
  }

  #sample(file: RawFile, size: number): string {
    const samples = [0, Math.floor(size / 2) - SAMPLE / 2, size - SAMPLE].flatMap((offset): TaggedField[] => [
      ["offset", offset],
      ["sample", Buffer.from(this.#read(file, offset))],
    ]);
    return tagged([["mode", "oversize_samples_v1"], ["size", size], ...samples]);
  }
}

/** For a file that may vanish or be unreadable while a tree is walked. */
function orUndefined<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** Git's view of a symlink is the path in it; a reader's is the file that it leads to. */
export type Symlinks = "follow" | "as-git";

/** How `toText` writes a name that is not UTF-8, which cannot be told from one that really has this in it. */
const ESCAPED_BYTE = /\\x[89a-f][0-9a-f]/;

export function isInside(root: string, path: string): boolean {
  const rest = relative(root, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** Never fails, and reads nothing outside `root`, whatever the paths are. */
export async function hashFiles(root: string, paths: string[], symlinks: Symlinks): Promise<HashedFile[]> {
  const inspector = new Inspector(await rawFiles());
  const hash = (path: string): FileHash => {
    const absolute = join(root, path);
    if (isAbsolute(path) || !isInside(root, absolute)) return unhashed("outside_worktree");
    const resolved = symlinks === "follow" ? absolute : dirname(absolute);
    let real: string;
    try {
      real = join(realPath(resolved), relative(resolved, absolute));
    } catch (error) {
      return unhashed(hasCode(error, "ENOENT", "ENOTDIR") ? "missing" : "unreadable");
    }
    if (!isInside(root, real)) return unhashed("outside_worktree");
    const { found, stat } = inspector.inspect(toByteString(real));
    return stat && fileType(stat) === "other" ? unhashed("unreadable") : hashOf(found);
  };
  return paths.map((path) => {
    const found = hash(path);
    return {
      path,
      ...(found.reason === "missing" && ESCAPED_BYTE.test(path) ? unhashed("unreadable") : found),
    };
  });
}
