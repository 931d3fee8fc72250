import { MAX_RECORD } from "../protocol/limits.ts";
import { recordTooLarge } from "./failures.ts";
import { type JournalKind, RUNS } from "./kind.ts";
import { type Head, headOf, type JournalRecord, type RecordCodec, type StoredRecord } from "./record.ts";

/**
 * The records as lines that follow `previous`. One that is too large is split between its events, so
 * this is only for a journal that is renamed into place whole.
 */
export function* encodeAll<Event>(
  { id, codec, kind = RUNS }: { id: string; codec: RecordCodec<Event>; kind?: JournalKind },
  records: Iterable<JournalRecord<Event>>,
  previous?: Head,
): Generator<StoredRecord<Event>> {
  let head = previous;
  function* encode({ at, events }: JournalRecord<Event>): Generator<StoredRecord<Event>> {
    const record = codec.encode({ at, events }, head);
    if (record.line.length <= MAX_RECORD) {
      head = headOf(record);
      yield record;
      return;
    }
    if (events.length === 1) throw recordTooLarge({ kind, id }, record.line.length);
    const half = events.length >> 1;
    yield* encode({ at, events: events.slice(0, half) });
    yield* encode({ at, events: events.slice(half) });
  }
  for (const record of records) yield* encode(record);
}
