// The order and total size of the snapshots, kept so that enforcing the cap never lists the store.
// Writers append a line to `incoming`. When that is full it becomes the next numbered segment, and `totals` says
// which segments are left and how many bytes they stand for.
import { constants, writeSync } from "node:fs";
import { join } from "node:path";
import type { Disk } from "../platform/disk.ts";
import { readSmallFile } from "../platform/disk.ts";
import { openRegularFile } from "../platform/files.ts";
import { publishFile } from "../platform/publish.ts";

export interface QueueEntry {
  sha256: string;
  size: number;
  usedAt: number;
}

interface Totals {
  bytes: number;
  /** The oldest segment, and how many of its entries are evicted already. */
  first: number;
  evicted: number;
  /** The number that the next segment will get. */
  next: number;
}

const SEGMENT_ENTRIES = 128;
const MAX_SEGMENT_BYTES = 256 * 1024 * 1024;
/** A file takes whole blocks of the disk, however small it is. */
const BLOCK = 4096;

const sizeOf = (entries: QueueEntry[]): number =>
  entries.reduce((sum, { size }) => sum + Math.ceil(size / BLOCK) * BLOCK, 0);

export class EvictionQueue {
  readonly #disk: Disk;
  readonly #directory: string;

  constructor(disk: Disk, directory: string) {
    this.#disk = disk;
    this.#directory = directory;
  }

  /** Needs no lock. */
  add({ sha256, size, usedAt }: QueueEntry): void {
    const { O_WRONLY, O_APPEND, O_CREAT } = constants;
    using file = openRegularFile(this.#path("incoming"), O_WRONLY | O_APPEND | O_CREAT, 0o600);
    writeSync(file.fd, `${sha256} ${size} ${usedAt}\n`);
  }

  /**
   * Hands the oldest entries to `evict` until the rest fit `capBytes`. It returns an entry that has been used since
   * it was queued, which then goes to the back. Does nothing while another process is trimming.
   */
  trim(capBytes: number, evict: (entry: QueueEntry) => QueueEntry | undefined): void {
    using lock = this.#disk.tryLock(this.#directory, "exclusive");
    if (!lock) return;
    const totals = this.#readTotals();
    const incoming = this.#read("incoming");
    let incomingBytes = sizeOf(incoming);
    const isOver = () => totals.bytes + incomingBytes > capBytes;
    const closeIncoming = () => {
      if (this.#exists("incoming")) this.#disk.rename(this.#path("incoming"), this.#path(totals.next));
      incomingBytes = 0;
      this.#countNewSegments(totals);
    };

    if (incoming.length >= SEGMENT_ENTRIES) closeIncoming();
    else if (!isOver()) return;
    const oldest = totals.first;
    while (isOver()) {
      if (totals.first >= totals.next) {
        totals.bytes = 0;
        closeIncoming();
      }
      const entries = this.#read(totals.first);
      for (const entry of entries.slice(totals.evicted)) {
        if (!isOver()) break;
        const renewed = evict(entry);
        if (renewed) this.add(renewed);
        incomingBytes += renewed ? sizeOf([renewed]) : 0;
        totals.bytes -= sizeOf([entry]);
        totals.evicted++;
      }
      if (totals.evicted < entries.length || totals.first >= totals.next) break;
      totals.first++;
      totals.evicted = 0;
    }
    const line = `${Math.max(totals.bytes, 0)} ${totals.first} ${totals.evicted} ${totals.next}\n`;
    this.#disk.remove(this.#path("draft"));
    publishFile(this.#disk, this.#path("draft"), this.#path("totals"), Buffer.from(line));
    for (let segment = oldest; segment < totals.first; segment++) this.#disk.remove(this.#path(segment));
  }

  /** Totals that are missing or damaged are counted again from the segments. */
  #readTotals(): Totals {
    const text = readSmallFile(this.#disk, this.#path("totals"), 100)?.toString() ?? "";
    const [bytes = 0, first = 0, evicted = 0, next = 0] = text.split(" ").map(Number);
    const totals = { bytes, first, evicted, next };
    const isSound = /^(\d{1,15} ){3}\d{1,15}\n$/.test(text) && first <= next && next - first < 1e6;
    if (!isSound) {
      const segments = this.#disk.list(this.#directory).filter((name) => /^\d{1,15}$/.test(name));
      const oldest = segments.map(Number).sort((a, b) => a - b)[0] ?? 0;
      Object.assign(totals, { bytes: 0, first: oldest, evicted: 0, next: oldest });
    }
    this.#countNewSegments(totals);
    return totals;
  }

  /** This also takes in a segment whose writer was killed before it wrote the totals. */
  #countNewSegments(totals: Totals): void {
    while (this.#exists(totals.next)) totals.bytes += sizeOf(this.#read(totals.next++));
  }

  #read(name: string | number): QueueEntry[] {
    const text = readSmallFile(this.#disk, this.#path(name), MAX_SEGMENT_BYTES)?.toString("latin1") ?? "";
    return Array.from(
      text.matchAll(/([0-9a-f]{64}) (\d{1,9}) (\d{1,15})\n/g),
      ([, sha256 = "", size, at]) => ({
        sha256,
        size: Number(size),
        usedAt: Number(at),
      }),
    );
  }

  #exists(name: string | number): boolean {
    return this.#disk.kind(this.#path(name)) !== "missing";
  }

  #path(name: string | number): string {
    return join(this.#directory, String(name));
  }
}
