// Appends to a journal after reading only its end and its projection, so that the cost does not grow with
// the journal. Damage to earlier lines is left for readers to find, since they verify everything.
import type { DiskFile } from "../platform/disk.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import type { Amendment } from "../protocol/removals.ts";
import { placeJournal } from "./directory.ts";
import { during, notCommitted, notKnownDurable, recordTooLarge } from "./failures.ts";
import {
  acknowledgedHead,
  type Located,
  lockJournal,
  MAX_PROJECTION,
  openJournal,
  parseProjection,
  readProjection,
  scanHeld,
} from "./held.ts";
import { isTorn, type Journal, journalSize, lineBefore, requireIntact } from "./journal.ts";
import {
  type Head,
  headOf,
  type JournalRecord,
  type RecordCodec,
  RecordError,
  type StoredRecord,
} from "./record.ts";
import { Writer } from "./writer.ts";

/**
 * A little JSON that a kind of journal keeps in its projection, so that an append need not read the records.
 * It is a function of the records alone, and is computed from them again whenever it is missing.
 * It should hold no free text.
 */
export interface Summariser<Event, Summary> {
  initial: Summary;
  /** Pure: it must not change `summary`. */
  add(summary: Summary, record: JournalRecord<Event>): Summary;
  /** Undefined if what the projection holds is not a summary. Anyone may have edited that file. */
  parse(stored: unknown): Summary | undefined;
}

export interface AppendOptions<Event, Summary> {
  summariser: Summariser<Event, Summary>;
  /** How long to wait for locks in all, before failing with the kind's `busy` code. */
  waitMs: number;
  /** Called under the lock, once a record has been added to a journal that existed. */
  onCommitted?(): void;
}

/** Leaves room in the projection for its other keys. */
const MAX_SUMMARY = MAX_PROJECTION - 1024;

/**
 * Appends the record that `decide` returns, unless it has no events, and creates the journal if need be.
 * Returns once that is durable. `decide` is called again if another process creates the journal first.
 */
export async function appendRecord<Event extends Amendment, Summary>(
  journal: Located<Event>,
  { summariser, waitMs, onCommitted }: AppendOptions<Event, Summary>,
  decide: (summary: Summary) => JournalRecord<Event>,
): Promise<void> {
  const deadline = performance.now() + waitMs;
  if (during("open", notCommitted, () => journal.disk.kind(journal.paths.directory)) === "missing") {
    const first = decide(summariser.initial);
    if (first.events.length === 0 || (await createWith(journal, first, waitMs))) return;
  }
  await lockJournal(
    journal,
    "exclusive",
    (held) => {
      using _ = held.lock;
      using file = openJournal(held, "update");
      const projection = readProjection(held);
      const stored = summariser.parse(parseProjection(projection).summary);
      const acknowledged = stored === undefined ? undefined : acknowledgedHead(projection);
      const tail = acknowledged && readTail(file, held.codec, acknowledged);
      const found = tail ?? withEnd(requireIntact(scanHeld(held, file, projection)));
      const add = (summary: Summary, record: JournalRecord<Event>) => summariser.add(summary, record);
      const before = found.records.reduce(add, tail ? (stored as Summary) : summariser.initial);

      const record = decide(before);
      const after = record.events.length > 0 ? add(before, record) : before;
      if (Buffer.byteLength(JSON.stringify(after)) > MAX_SUMMARY)
        throw new RangeError(`A journal's summary may take at most ${MAX_SUMMARY} bytes`);
      const writer = new Writer({ ...held, file, projection, journal: found, end: found.end });
      writer.syncUnacknowledged({ summary: before });
      writer.commit(record, { summary: after });
      onCommitted?.();
    },
    { waitMs: deadline - performance.now() },
  );
}

/** False if the journal exists by now. The next append writes its projection. */
async function createWith<Event>(journal: Located<Event>, first: JournalRecord<Event>, waitMs: number) {
  const { disk, codec, paths } = journal;
  const { line } = codec.encode(first, undefined);
  if (line.length > MAX_RECORD) throw recordTooLarge(journal, line.length);
  if (!(await placeJournal(journal, { lines: [line] }, waitMs))) return false;
  during("journal_sync", notKnownDurable(journal), () => {
    for (const directory of [paths.store, paths.commonDir]) disk.syncDirectory(directory);
  });
  return true;
}

type Tail<Event> = Pick<Journal<Event>, "records" | "head" | "acknowledged" | "torn"> & { end: number };

const withEnd = <Event>(journal: Journal<Event>): Tail<Event> => ({ ...journal, end: journalSize(journal) });

/**
 * The end of the journal, with the records that follow `acknowledged`: usually none. Undefined if anything
 * is amiss, since only a scan of the whole journal can say what.
 */
function readTail<Event>(
  file: DiskFile,
  codec: RecordCodec<Event>,
  acknowledged: Head,
): Tail<Event> | undefined {
  const last = lineBefore(file, file.size());
  if (!last) return undefined;
  const torn = isTorn(last);
  const end = file.size() - (torn ? last.length : 0);
  const newestFirst: StoredRecord<Event>[] = [];
  try {
    for (let offset = end; ; ) {
      const line = offset === file.size() ? last : lineBefore(file, offset);
      if (!line) return undefined;
      const record = codec.decodeAlone(line);
      if (record.missing.length > 0 || record.hasStrayText) return undefined;
      if (record.hash === acknowledged.hash && record.sequence === acknowledged.sequence) break;
      if (record.sequence <= acknowledged.sequence) return undefined;
      newestFirst.push(record);
      offset -= line.length;
    }
    // Each was verified alone. This verifies that they form a chain.
    const records: StoredRecord<Event>[] = [];
    for (const { line } of newestFirst.reverse())
      records.push(codec.decode(line, records.at(-1) ?? acknowledged));
    return {
      records,
      head: headOf(records.at(-1) ?? acknowledged),
      acknowledged: acknowledged.sequence,
      torn,
      end,
    };
  } catch (error) {
    if (error instanceof RecordError) return undefined;
    throw error;
  }
}
