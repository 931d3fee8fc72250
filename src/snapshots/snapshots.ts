// The stored bytes of changed files: one gzip file for each content, named by the SHA-256 of the raw bytes.
import { lstatSync, lutimesSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Disk } from "../platform/disk.ts";
import { readSmallFile } from "../platform/disk.ts";
import { gunzip, gzip } from "../platform/gzip.ts";
import { publishFile, uniqueName } from "../platform/publish.ts";
import { sha256Hex } from "../platform/sha256.ts";
import { hasCode, systemError } from "../platform/system-error.ts";
import { EvictionQueue } from "./eviction-queue.ts";

export const MAX_SNAPSHOT_BYTES = 16 * 1024 * 1024;
const DEFAULT_CAP_BYTES = 1024 * 1024 * 1024;

/** Gzip makes random bytes slightly longer. */
const MAX_STORED_BYTES = 2 * MAX_SNAPSHOT_BYTES;
const ABANDONED_DRAFT_MS = 3_600_000;
const FOLDERS = ["objects", "banned", "drafts", "queue"] as const;

const isDigest = (text: string): boolean => /^[0-9a-f]{64}$/.test(text);

/** Any number of processes may use it at once. A digest may be any text: a malformed one names no snapshot. */
export class Snapshots {
  readonly capBytes: number;
  readonly #disk: Disk;
  readonly #root: string;
  readonly #queue: EvictionQueue;
  #isCreated = false;
  #hasGrown = false;

  /** Creates nothing until something is stored. Refuses a store that is anything but real directories. */
  constructor(disk: Disk, commonDir: string, capBytes = DEFAULT_CAP_BYTES) {
    this.capBytes = capBytes;
    this.#disk = disk;
    this.#root = join(commonDir, "slipway", "snapshots");
    this.#queue = new EvictionQueue(disk, this.#path("queue"));
    for (const path of this.#directories()) {
      if (["file", "other"].includes(disk.kind(path)))
        throw systemError("ENOTDIR", `${path} is a symlink or not a directory`);
    }
  }

  /** Bytes that are stored already count as new again. Call `trim` after the last one. */
  put(bytes: Uint8Array, sha256 = sha256Hex(bytes)): "stored" | "too_large" | "banned" {
    if (bytes.length > MAX_SNAPSHOT_BYTES) return "too_large";
    if (!isDigest(sha256)) throw new TypeError("A snapshot is named by a SHA-256 in hex");
    if (this.isBanned(sha256)) return "banned";
    if (this.renew(sha256)) return "stored";
    this.#create();
    const [path, compressed] = [this.#path("objects", sha256), gzip(bytes)];
    const usedAt = Date.now();
    // Queued first, so that a kill cannot leave a snapshot that the cap does not count.
    this.#queue.add({ sha256, size: compressed.length, usedAt });
    this.#hasGrown = true;
    publishFile(this.#disk, this.#path("drafts", uniqueName()), path, compressed);
    lutimesSync(path, new Date(usedAt), new Date(usedAt));
    // A ban may have come while it was being written.
    if (!this.isBanned(sha256)) return "stored";
    this.#disk.remove(path);
    return "banned";
  }

  /** Undefined if it was never stored, is gone, or no longer matches its digest. */
  read(sha256: string): Buffer | undefined {
    if (!isDigest(sha256) || this.isBanned(sha256)) return undefined;
    const compressed = readSmallFile(this.#disk, this.#path("objects", sha256), MAX_STORED_BYTES);
    const bytes = compressed && gunzip(compressed, MAX_SNAPSHOT_BYTES);
    return bytes && sha256Hex(bytes) === sha256 ? bytes : undefined;
  }

  /** Stores bytes that are about to be overwritten: it replaces a damaged copy, and syncs. */
  putDurably(bytes: Uint8Array): ReturnType<Snapshots["put"]> {
    const sha256 = sha256Hex(bytes);
    const path = this.#path("objects", sha256);
    if (this.has(sha256) && !this.read(sha256)) this.#disk.remove(path);
    const result = this.put(bytes, sha256);
    if (result !== "stored") return result;
    using file = this.#disk.open(path, "update");
    file.sync();
    this.#disk.syncDirectory(dirname(path));
    return result;
  }

  /** Whether it is there. Only `read` verifies it. */
  has(sha256: string): boolean {
    return this.#describe(sha256) !== undefined;
  }

  /** Puts off its eviction, since a new change refers to it. False if it is not there. */
  renew(sha256: string): boolean {
    if (!this.has(sha256)) return false;
    try {
      lutimesSync(this.#path("objects", sha256), new Date(), new Date());
      return true;
    } catch (error) {
      if (hasCode(error, "ENOENT")) return false;
      throw error;
    }
  }

  /** Oldest first. `size` is the compressed one. */
  list(): { sha256: string; size: number; usedAt: number }[] {
    return this.#names("objects")
      .flatMap((name) => this.#describe(name) ?? [])
      .sort((a, b) => a.usedAt - b.usedAt);
  }

  /** Deletes it. The same bytes may be stored again. */
  remove(sha256: string): void {
    if (isDigest(sha256)) this.#disk.remove(this.#path("objects", sha256));
  }

  /** `remove` beside running hooks. False if one has used it at `time` or later, in which case it stays. */
  removeUnlessUsedSince(sha256: string, time: number): boolean {
    const found = this.#describe(sha256);
    if (!found || found.usedAt >= time) return false;
    // Once it is out of the way a hook stores it afresh, and one that came just before has left its time on it.
    const [path, aside] = [this.#path("objects", sha256), this.#path("drafts", uniqueName())];
    this.#create();
    this.#disk.rename(path, aside);
    const wasUsed = Math.round(lstatSync(aside, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= time;
    if (wasUsed) this.#disk.rename(aside, path);
    else this.#disk.remove(aside);
    return !wasUsed;
  }

  /** Deletes it, and refuses those bytes from now on. */
  ban(sha256: string): void {
    if (!isDigest(sha256)) return;
    this.#create();
    const mark = this.#path("banned", sha256);
    publishFile(this.#disk, this.#path("drafts", uniqueName()), mark, new Uint8Array());
    this.#disk.syncDirectory(dirname(mark));
    this.remove(sha256);
    this.#disk.syncDirectory(this.#path("objects"));
    this.removeDrafts();
  }

  banned(): string[] {
    return this.#names("banned");
  }

  isBanned(sha256: string): boolean {
    return isDigest(sha256) && this.#disk.kind(this.#path("banned", sha256)) !== "missing";
  }

  /** Deletes what killed writers left half written, which `list` does not show and which may hold a secret. */
  removeDrafts(olderThan = Number.POSITIVE_INFINITY): void {
    for (const name of this.#names("drafts")) {
      const path = this.#path("drafts", name);
      if ((lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < olderThan) this.#disk.remove(path);
    }
  }

  /** If anything was added, deletes the oldest snapshots until the store is within its cap. */
  trim(): void {
    if (!this.#hasGrown) return;
    this.#hasGrown = false;
    this.removeDrafts(Date.now() - ABANDONED_DRAFT_MS);
    this.#queue.trim(this.capBytes, ({ sha256, usedAt }) => {
      const found = this.#describe(sha256);
      if (found && found.usedAt > usedAt) return found;
      this.remove(sha256);
      return undefined;
    });
  }

  #describe(sha256: string) {
    if (!isDigest(sha256)) return undefined;
    const stats = lstatSync(this.#path("objects", sha256), { throwIfNoEntry: false });
    // An empty file is what a power cut leaves.
    if (!stats?.isFile() || stats.size === 0) return undefined;
    return { sha256, size: stats.size, usedAt: Math.round(stats.mtimeMs) };
  }

  #names(folder: (typeof FOLDERS)[number]): string[] {
    return this.#disk.kind(this.#path(folder)) === "directory" ? this.#disk.list(this.#path(folder)) : [];
  }

  #path(folder: (typeof FOLDERS)[number], name = ""): string {
    return join(this.#root, folder, name);
  }

  #directories(): string[] {
    return [dirname(this.#root), this.#root, ...FOLDERS.map((folder) => this.#path(folder))];
  }

  #create(): void {
    if (!this.#isCreated) for (const path of this.#directories()) this.#disk.ensureDirectory(path);
    this.#isCreated = true;
  }
}
