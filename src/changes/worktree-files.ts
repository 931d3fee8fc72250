// Reads a worktree's files as they are, and snapshots them. No symlink is followed, not even in a parent.
import { lstatSync } from "node:fs";
import type { FileVersion } from "../conversation/events.ts";
import { type ByteString, toByteString, toBytes } from "../git/file-names.ts";
import type { RawFiles, RawStat } from "../platform/raw-file-types.ts";
import { fileType } from "../platform/raw-files.ts";
import { noteGarbage } from "../platform/runtime.ts";
import { sha256Hex } from "../platform/sha256.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import { MAX_SNAPSHOT_BYTES, type Snapshots } from "../snapshots/snapshots.ts";
import { ABSENT, type SeenFile, unknownFile } from "./state.ts";

export type FileMode = NonNullable<FileVersion>["mode"];

/** File times come from a clock that is up to one tick of the kernel behind. */
const CLOCK_TICK_MS = 20;
/** On a file system that keeps whole seconds, or only even ones. */
const COARSE_TICK_MS = 2000;

export const parentOf = (path: ByteString): ByteString => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/** Whether it stays inside the worktree and outside any Git directory. */
export const isWorktreePath = (path: ByteString): boolean =>
  !path.includes("\0") &&
  !path.split(/[/\\]/).some((name) => /^(\.\.|\.git)$/i.test(name)) &&
  !/(^|\/)\.?(\/|$)/.test(path);

/** The latest time at which it can have changed. */
const changeTime = ({ ctimeNs }: RawStat): number =>
  Number(ctimeNs / 1_000_000n) + (ctimeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : CLOCK_TICK_MS);

const modeOf = (stat: RawStat): FileMode =>
  fileType(stat) === "symlink" ? "symlink" : stat.mode & 0o100 ? "executable" : "file";

/** Serves one look: it remembers which directories are real. */
export class WorktreeFiles {
  readonly #root: ByteString;
  readonly #raw: RawFiles;
  /** Undefined where files are not kept. */
  readonly #snapshots: Snapshots | undefined;
  readonly #deadline: number;
  readonly #directories = new Map<ByteString, boolean>([["", true]]);
  /** Bytes of unchanged files that may still be stored again. Past it, they would only evict each other. */
  #room: number;

  constructor(root: string, raw: RawFiles, snapshots: Snapshots | undefined, deadline: number) {
    this.#root = toByteString(root);
    this.#raw = raw;
    this.#snapshots = snapshots;
    this.#deadline = deadline;
    this.#room = (snapshots?.capBytes ?? Number.POSITIVE_INFINITY) / 2;
  }

  get isOutOfTime(): boolean {
    return Date.now() > this.#deadline;
  }

  size(path: ByteString): number {
    return this.#unlessRefused(() => this.#stat(path)?.size) ?? 0;
  }

  exists(path: ByteString): boolean {
    return this.#unlessRefused(() => this.#stat(path) !== undefined) ?? true;
  }

  /** Whether a directory above it is a repository of its own, or a submodule. */
  isNested(path: ByteString): boolean {
    const parent = parentOf(path);
    if (parent === "") return false;
    return this.#unlessRefused(() => this.#hasRepository(parent)) || this.isNested(parent);
  }

  /** As `hasRepository`, for a name that need not be UTF-8. */
  #hasRepository(directory: ByteString): boolean {
    const stat = this.#isDirectory(directory) ? this.#lstat(`${directory}/.git`) : undefined;
    if (!stat) return false;
    return fileType(stat) !== "directory" || this.#lstat(`${directory}/.git/HEAD`) !== undefined;
  }

  /** The latest time at which it can have changed. For a deleted file, its directory tells. */
  changedAt(path: ByteString): number {
    const stat = this.#unlessRefused(() => (path === "" ? this.#lstat(".") : this.#stat(path)));
    if (stat) return changeTime(stat);
    return path === "" ? Date.now() : this.changedAt(parentOf(path));
  }

  wasCreatedBefore(path: ByteString, time: number): boolean {
    const stats = this.#unlessRefused(() => this.#stat(path) && lstatSync(this.#absolute(path)));
    return stats !== undefined && (stats.birthtimeMs || stats.mtimeMs) < time - CLOCK_TICK_MS;
  }

  /** A file's content or a symlink's target. Undefined for anything else, and if it is too large or unreadable. */
  bytes(path: ByteString): Buffer | undefined {
    return this.#unlessRefused(() => {
      const stat = this.#stat(path);
      return stat && this.#content(path, stat);
    });
  }

  /**
   * What is at `path` now. A file that is as `known` says is not read again.
   * `withhold` is a reason to take its digest but store nothing.
   */
  see(path: ByteString, known?: SeenFile, withhold?: string): SeenFile {
    const stat = this.#unlessRefused(() => this.#stat(path) ?? null);
    if (stat === undefined) return known ?? { ...unknownFile("file", "unreadable"), stat: "unreadable" };
    if (!stat || ["directory", "other"].includes(fileType(stat))) return ABSENT;
    const signature = `${stat.mode} ${stat.size} ${stat.mtimeNs} ${stat.ctimeNs}`;
    const isUnchanged = known?.stat === signature;
    if (isUnchanged && !this.#needsSnapshot(known, stat.size)) return known;

    const unread = (gap: string): SeenFile => ({ ...unknownFile(modeOf(stat), gap), stat: signature });
    if (stat.size > MAX_SNAPSHOT_BYTES) return unread("too_large");
    const readAt = Date.now();
    if (readAt > this.#deadline) return isUnchanged ? known : unread(withhold ?? "deadline");
    const bytes = this.#unlessRefused(() => this.#content(path, stat));
    if (!bytes) return unread("unreadable");

    const sha256 = sha256Hex(bytes);
    const isStillWithheld = known?.gap === "unignored" && known.version?.sha256 === sha256;
    const gap = isStillWithheld ? known.gap : (withhold ?? this.#store(bytes, sha256));
    const isPrivate = (stat.mode & 0o044) !== 0o044 && fileType(stat) === "file";
    return {
      version: { sha256, mode: modeOf(stat), permissions: isPrivate ? stat.mode & 0o777 : undefined },
      stat: isUnchanged || changeTime(stat) < readAt ? signature : null,
      gap,
    };
  }

  /** Snapshots content that comes from Git or from a tool's report. */
  fromBytes(bytes: Uint8Array, mode: FileMode): SeenFile {
    if (bytes.length > MAX_SNAPSHOT_BYTES) return unknownFile(mode, "too_large");
    const sha256 = sha256Hex(bytes);
    return { version: { sha256, mode }, stat: null, gap: this.#store(bytes, sha256) };
  }

  /** An unchanged file lacks its snapshot if an earlier look ran out of time or space, or the cap evicted it. */
  #needsSnapshot({ version, gap }: SeenFile, size: number): boolean {
    if (gap !== undefined && gap !== "deadline" && gap !== "not_stored") return false;
    this.#room -= size;
    if (this.#room < 0) return false;
    return !version?.sha256 || this.#snapshots?.has(version.sha256) === false;
  }

  /** Returns the reason if it could not. */
  #store(bytes: Uint8Array, sha256: string): string | undefined {
    noteGarbage(bytes.length);
    const result = this.#unlessRefused(() => this.#snapshots?.put(bytes, sha256) ?? "stored");
    return result === "stored" ? undefined : result === "banned" ? "redacted" : "not_stored";
  }

  #content(path: ByteString, stat: RawStat): Buffer | undefined {
    if (fileType(stat) === "symlink") return this.#raw.readLink(this.#absolute(path));
    if (fileType(stat) !== "file" || stat.size > MAX_SNAPSHOT_BYTES) return undefined;
    using file = this.#raw.open(this.#absolute(path));
    const bytes = Buffer.allocUnsafe(stat.size);
    let filled = 0;
    while (filled < bytes.length) {
      const count = file.read(bytes.subarray(filled), filled);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  }

  /** Undefined if nothing is there, or the way to it leads through a symlink. */
  #stat(path: ByteString): RawStat | undefined {
    if (!isWorktreePath(path) || !this.#isDirectory(parentOf(path))) return undefined;
    return this.#lstat(path);
  }

  #isDirectory(path: ByteString): boolean {
    let isDirectory = this.#directories.get(path);
    if (isDirectory === undefined) {
      const stat = this.#isDirectory(parentOf(path)) ? this.#lstat(path) : undefined;
      isDirectory = stat !== undefined && fileType(stat) === "directory";
      this.#directories.set(path, isDirectory);
    }
    return isDirectory;
  }

  #lstat(path: ByteString): RawStat | undefined {
    try {
      return this.#raw.lstat(this.#absolute(path));
    } catch (error) {
      if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
      throw error;
    }
  }

  #absolute(path: ByteString): Buffer {
    return toBytes(`${this.#root}/${path}`);
  }

  /** One file that cannot be read or stored must not cost the record of all others. */
  #unlessRefused<T>(call: () => T): T | undefined {
    try {
      return call();
    } catch (error) {
      if (isSystemError(error)) return undefined;
      throw error;
    }
  }
}
