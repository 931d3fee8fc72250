// Reads a journal one record at a time, from where an earlier reading stopped.
import type { Amendment } from "../protocol/removals.ts";
import { acknowledgedHead, type HeldJournal, openJournal, readProjection, scanHeld } from "./held.ts";
import { type Bytes, isTorn, lineBefore, lines, requireIntact } from "./journal.ts";
import { splitLine } from "./line.ts";
import { type Head, headOf, type RecordCodec, RecordError, type StoredRecord } from "./record.ts";

/** A record that has been read, and the offset at which its line ends. */
export interface JournalCursor extends Head {
  offset: number;
}

export interface RecordStream<Event> {
  /** The journal was replaced since the cursor was taken. Forget what was read: `records` starts from the first. */
  isReplaced: boolean;
  /** Verified, each with the cursor to continue from. It throws on reaching damage. */
  records: Iterable<{ record: StoredRecord<Event>; cursor: JournalCursor }>;
}

/** `use` must finish with the stream before it returns. With no cursor, the stream starts from the first record. */
export function readFrom<Event extends Amendment, T>(
  held: HeldJournal<Event>,
  cursor: JournalCursor | undefined,
  use: (stream: RecordStream<Event>) => T,
): T {
  using file = openJournal(held, "read");
  const isReplaced = cursor !== undefined && !endsAt(file, cursor);
  return use({ isReplaced, records: recordsAfter(held, file, isReplaced ? undefined : cursor) });
}

/** Whether the cursor's record still ends at its offset. A redaction keeps every hash, but moves the offsets. */
function endsAt(file: Bytes, { offset, hash }: JournalCursor): boolean {
  const line = offset <= file.size() ? lineBefore(file, offset) : undefined;
  return line !== undefined && splitLine(line)?.hash === hash;
}

function* recordsAfter<Event extends Amendment>(
  held: HeldJournal<Event>,
  file: Bytes,
  start: JournalCursor | undefined,
) {
  const projection = readProjection(held);
  const acknowledged = acknowledgedHead(projection);
  const contradicts = ({ sequence, hash }: Head) =>
    sequence === acknowledged?.sequence && hash !== acknowledged.hash;
  let cursor = start;
  const advance = (record: StoredRecord<Event>) => {
    cursor = { ...headOf(record), offset: (cursor?.offset ?? 0) + record.line.length };
    return { record, cursor };
  };

  let needsScan = start !== undefined && contradicts(start);
  for (const line of needsScan ? [] : lines(file, file.size(), start?.offset)) {
    if ((cursor?.offset ?? 0) + line.length === file.size() && isTorn(line)) break;
    const record = decodeComplete(held.codec, line, cursor);
    needsScan = !record || contradicts(record);
    if (!record || needsScan) break;
    yield advance(record);
  }
  if (!needsScan && cursor && cursor.sequence >= (acknowledged?.sequence ?? 0)) return;
  // Only the whole journal says what the damage is, or which later record accounts for a missing text.
  const { records } = requireIntact(scanHeld(held, file, projection));
  for (const record of records.slice(cursor?.sequence)) yield advance(record);
}

/** Undefined unless the line verifies and has exactly its own texts. */
function decodeComplete<Event>(codec: RecordCodec<Event>, line: Buffer, previous: Head | undefined) {
  try {
    const record = codec.decode(line, previous);
    return record.missing.length > 0 || record.hasStrayText ? undefined : record;
  } catch (error) {
    if (error instanceof RecordError) return undefined;
    throw error;
  }
}
