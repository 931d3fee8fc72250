// `runs/.ended` lists Runs that were seen to have ended, so that choosing a Run need not open their journals.
// It is only a hint: an entry is ignored once its journal's size or change time differs from when it was read.
import { lstatSync } from "node:fs";
import { join, sep } from "node:path";
import { type Disk, readSmallFile, replaceFile } from "../platform/disk.ts";
import { isSystemError } from "../platform/system-error.ts";
import { digest } from "../protocol/digest.ts";
import { storePaths } from "./kind.ts";

const MAX_HINT = 64 * 1024 * 1024;

/** Changes whenever the journal is appended to, replaced or edited. */
interface Stamp {
  size: number;
  ctimeMs: number;
}

export interface EndedRun extends Stamp {
  id: string;
  updatedAt: number;
  /**
   * One-byte hashes of the workspace's ID and the slug: enough to rule out most Runs, too little to reveal a secret.
   */
  workspace: number;
  slug: number;
}

export const tagOf = (text: string): number => Number.parseInt(digest(text).slice(-2), 16);

/** The format's version is hashed too, so that a hint in another format fails the checksum and is ignored. */
const checksumOf = (json: string): string => digest(`ended 1 ${json}`);

export class EndedHint {
  readonly #disk: Disk;
  readonly #runs: string;

  constructor(disk: Disk, commonDir: string) {
    this.#disk = disk;
    this.#runs = storePaths(commonDir).runs;
  }

  /** Undefined if the journal cannot be looked at. */
  stampOf(id: string): Stamp | undefined {
    try {
      // Not `join`, which would take longer than the system call.
      return lstatSync(`${this.#runs}${sep}${id}${sep}journal.jsonl`, { throwIfNoEntry: false });
    } catch (error) {
      if (!isSystemError(error)) throw error;
      return undefined;
    }
  }

  /** The entries whose journals are unchanged. Empty if the file is missing, unreadable or fails its checksum. */
  read(): EndedRun[] {
    try {
      const text = readSmallFile(this.#disk, join(this.#runs, ".ended"), MAX_HINT)?.toString() ?? "";
      const [checksum, json = ""] = text.split("\n", 2);
      if (checksum !== checksumOf(json)) return [];
      return (JSON.parse(json) as EndedRun[]).filter(({ id, size, ctimeMs }) => {
        const stamp = this.stampOf(id);
        return stamp?.size === size && stamp.ctimeMs === ctimeMs;
      });
    } catch {
      return [];
    }
  }

  /** Never waits and never fails: a later command tries again. */
  write(entries: EndedRun[]): void {
    const json = JSON.stringify(entries);
    try {
      using lock = this.#disk.tryLock(this.#runs, "exclusive");
      if (lock)
        replaceFile(this.#disk, join(this.#runs, ".ended"), Buffer.from(`${checksumOf(json)}\n${json}\n`));
    } catch (error) {
      if (!isSystemError(error)) throw error;
    }
  }
}
