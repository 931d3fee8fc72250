// Reads a whole journal and decides what each state that a crash can leave means. It never writes.
import type { DiskFile } from "../platform/disk.ts";
import { expectBulkWork, noteGarbage } from "../platform/runtime.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import type { Amendment, RemovedText } from "../protocol/removals.ts";
import { RUNS } from "./kind.ts";
import {
  type Head,
  headOf,
  NewerRecordError,
  type RecordCodec,
  RecordError,
  type StoredRecord,
} from "./record.ts";

/** The records of a journal whose sealed parts verify, up to the first that does not. */
export interface Scan<Event> {
  records: StoredRecord<Event>[];
  removals: Removal[];
  /** How many of the records the projection confirms as durable. The rest may exist only in the page cache. */
  acknowledged: number;
  /** Whether an interrupted append lies past the last record. */
  torn: boolean;
  damage: Damage | undefined;
}

/** A defect in a journal that a crash cannot have caused. */
export interface Damage {
  line: number;
  /** A sentence that starts with the line, without the full stop. */
  message: string;
  /** Not damage after all: a newer slipway can read it. */
  isNewer: boolean;
}

/** A journal without damage. */
export interface Journal<Event> extends Scan<Event> {
  head: Head;
}

/** Its message is a sentence without the full stop. */
export class JournalError extends Error {
  readonly damage: Damage | undefined;

  constructor(message: string, damage?: Damage) {
    super(message);
    this.damage = damage;
  }
}

export type Bytes = Pick<DiskFile, "size" | "read">;

export const bytesOf = (buffer: Buffer): Bytes => ({
  size: () => buffer.length,
  read: (offset, length) => buffer.subarray(offset, offset + length),
});

/** `pieces` read as one file, without joining more of them than a read asks for. */
export function bytesOfPieces(pieces: Buffer[]): Bytes {
  const size = pieces.reduce((sum, { length }) => sum + length, 0);
  const read = (offset: number, length: number) => {
    const wanted: Buffer[] = [];
    let start = -offset;
    for (const piece of pieces) {
      if (start >= length) break;
      if (start + piece.length > 0) wanted.push(piece.subarray(Math.max(0, -start), length - start));
      start += piece.length;
    }
    return Buffer.concat(wanted);
  };
  return { size: () => size, read };
}

/** The journal's exact bytes, without any interrupted append. */
export const journalBytes = ({ records }: Pick<Scan<unknown>, "records">): Buffer =>
  Buffer.concat(records.map(({ line }) => line));

export const journalSize = ({ records }: Pick<Scan<unknown>, "records">): number =>
  records.reduce((sum, { line }) => sum + line.length, 0);

export const LINE_FEED = 0x0a;
const LONG_JOURNAL = 256 * 1024;
/** Past this size, saving memory matters more than decoding each text only once. */
const HUGE_JOURNAL = 32 * 1024 * 1024;
/**
 * The read size of a scan. It is large because records keep their blocks in memory, and each block wastes a partial
 * line.
 */
const SCAN_BLOCK = 64 * MAX_RECORD;

export const damageAt = (line: number, problem: string, isNewer = false): Damage => ({
  line,
  message: `line ${line} ${problem}`,
  isNewer,
});

export function requireIntact<Event>(scan: Scan<Event>): Journal<Event> {
  const { damage, records } = scan;
  if (damage) throw new JournalError(damage.message, damage);
  return { ...scan, head: headOf(records.at(-1) as Head) };
}

export interface ScanOptions<Event> {
  /** What messages call the projection. */
  projectionFile?: string;
  /**
   * The records of a scan of another copy of this journal. A line that is the same in both, and follows the same
   * record, is given that copy's record, so that memory holds it once.
   */
  known?: StoredRecord<Event>[];
}

/** `projected` is the head that the projection names. */
export function scanJournal<Event extends Amendment>(
  file: Bytes,
  codec: RecordCodec<Event>,
  projected: Head | undefined,
  { projectionFile = RUNS.files.projection, known = [] }: ScanOptions<Event> = {},
): Scan<Event> {
  const { records, torn, damage: badLine } = verifyLines(file, codec, known);
  const removals = resolveRemovals(records, codec);
  const acknowledged = projected && !isSuperseded(projected, records) ? projected : undefined;
  const isHeld = acknowledged && records[acknowledged.sequence - 1]?.hash === acknowledged.hash;

  let damage =
    badLine ??
    (acknowledged && !isHeld ? describeLoss(records.length, acknowledged, torn, projectionFile) : undefined);
  if (records.length === 0) damage ??= damageAt(1, "is missing or incomplete");
  // A changed text is reported in preference to other damage. A missing text is reported only if nothing else is wrong,
  // since a lost record may be the redaction that explains it.
  const forged = records.find(({ hasStrayText }) => hasStrayText);
  if (forged && !damage?.isNewer) damage = damageAt(forged.sequence, "has a changed text");
  const lost = removals.find(({ namedBy }) => !namedBy);
  if (lost) damage ??= damageAt(lost.sequence, "has lost a text that no redaction or repair names");

  return { records, removals, acknowledged: isHeld ? acknowledged.sequence : 0, torn, damage };
}

/** Loads `records` as any reader will. A new journal must pass this before any of it is written. */
export const reloadJournal = <Event extends Amendment>(
  records: StoredRecord<Event>[],
  codec: RecordCodec<Event>,
  projected?: Head,
): Journal<Event> => requireIntact(scanJournal(bytesOf(journalBytes({ records })), codec, projected));

function verifyLines<Event>(file: Bytes, codec: RecordCodec<Event>, known: StoredRecord<Event>[]) {
  const size = file.size();
  if (size > LONG_JOURNAL) expectBulkWork();
  const records: StoredRecord<Event>[] = [];
  let end = 0;
  const isHuge = size > HUGE_JOURNAL;
  // A second copy shares most records with the first. Read small blocks and copy each new line out, so that blocks can
  // be freed.
  const isSecondCopy = known.length > 0;
  for (const line of lines(file, size, 0, isSecondCopy ? MAX_RECORD : SCAN_BLOCK)) {
    end += line.length;
    if (end === size && isTorn(line)) return { records, torn: true };
    try {
      if (line.at(-1) !== LINE_FEED) throw new RecordError("is too long");
      const [previous, same] = [records.at(-1), known[records.length]];
      if (same?.line.equals(line) && known[records.length - 1]?.hash === previous?.hash) records.push(same);
      else records.push(codec.decode(isSecondCopy ? Buffer.from(line) : line, previous, undefined, isHuge));
      if (isHuge) noteGarbage(line.length);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      const damage = damageAt(records.length + 1, error.message, error instanceof NewerRecordError);
      return { records, torn: false, damage };
    }
  }
  return { records, torn: false };
}

/**
 * Whether `head` is from before a repair: a crash came after the repaired journal's rename, but before the
 * projection's.
 */
function isSuperseded(head: Head, records: StoredRecord<Amendment>[]): boolean {
  if (records[head.sequence - 1]?.hash === head.hash) return false;
  return records.some(({ events }) => events.some(({ supersedes }) => supersedes?.hash === head.hash));
}

function describeLoss(count: number, { sequence }: Head, torn: boolean, projectionFile: string): Damage {
  if (count >= sequence)
    return damageAt(sequence, `is not the record that ${projectionFile} acknowledges: records were replaced`);
  const fate = torn ? "is cut short" : "is missing";
  return damageAt(count + 1, `${fate}, though ${projectionFile} acknowledges ${sequence}: records were lost`);
}

/**
 * Whether a last line is an interrupted append. No record holds a NUL, but a block that never reached
 * the disk reads as zeros.
 */
export const isTorn = (line: Buffer): boolean => line.at(-1) !== LINE_FEED || line.includes(0);

/** The line that ends at offset `end`. Undefined if there is none, or it is longer than any record. */
export function lineBefore(file: Bytes, end: number): Buffer | undefined {
  for (const reach of [16 * 1024, MAX_RECORD + 1]) {
    const start = Math.max(0, end - reach);
    const block = file.read(start, end - start);
    const feed = block.subarray(0, -1).lastIndexOf(LINE_FEED);
    const line = block.subarray(feed + 1);
    if (feed >= 0 || start === 0) return line.length > 0 && line.length <= MAX_RECORD ? line : undefined;
  }
  return undefined;
}

/** Yields each line with its line feed. A line without one is either the last, or longer than any record. */
export function* lines(file: Bytes, size: number, from = 0, blockSize = MAX_RECORD): Generator<Buffer> {
  for (let offset = from; offset < size; ) {
    const block = file.read(offset, Math.min(size - offset, blockSize));
    let start = 0;
    for (let feed = block.indexOf(LINE_FEED); feed >= 0; feed = block.indexOf(LINE_FEED, start)) {
      if (feed - start >= MAX_RECORD) break;
      yield block.subarray(start, feed + 1);
      start = feed + 1;
    }
    if (start === 0) return yield block.subarray(0, MAX_RECORD);
    offset += start;
  }
}

/** A text that is no longer in its line. */
interface Removal {
  commitment: string;
  /** The record that held it. */
  sequence: number;
  /** The later redaction or repair event that lists this text, and its record. Without one, the loss is damage. */
  namedBy: { type: string; sequence: number } | undefined;
  /** Whether a cleaned copy is read in its place. No signature over the original covers that. */
  isCleaned: boolean;
}

/** Replaces each record that lacks a text with one that has its cleaned copy. Oldest first. */
function resolveRemovals<Event extends Amendment>(
  records: StoredRecord<Event>[],
  codec: RecordCodec<Event>,
): Removal[] {
  if (records.every(({ missing }) => missing.length === 0)) return [];
  const named = new Map<string, RemovedText & Pick<Removal, "namedBy">>();
  const removals: Removal[] = [];
  // Newest first: only a later event accounts for a text, and a cleaned copy may have been cleaned again.
  for (const { line, sequence, missing } of records.toReversed()) {
    for (const commitment of missing.toReversed()) {
      const { namedBy, cleaned, cleaned_list } = named.get(commitment) ?? {};
      removals.push({ commitment, sequence, namedBy, isCleaned: (cleaned ?? cleaned_list) !== undefined });
    }
    if (missing.length > 0) records[sequence - 1] = codec.decode(line, records[sequence - 2], named);
    for (const { type, removed_texts = [] } of records[sequence - 1]?.events ?? []) {
      for (const text of removed_texts) named.set(text.commitment, { ...text, namedBy: { type, sequence } });
    }
  }
  return removals.reverse();
}
