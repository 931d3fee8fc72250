// Encodes a whole new journal, and puts it in place of the old one atomically, under the exclusive lock.
import { join } from "node:path";
import { replaceFile } from "../platform/disk.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import { during, notKnownDurable, projectionStale, recordTooLarge, writeFailure } from "./failures.ts";
import type { HeldJournal } from "./held.ts";
import { encodeProjection, type ProjectionFields } from "./held.ts";
import { type JournalKind, RUNS } from "./kind.ts";
import { type Head, headOf, type JournalRecord, type RecordCodec, type StoredRecord } from "./record.ts";

type Line = Head & { line: Buffer };

/**
 * `lines` is iterated once and may throw, which leaves everything as it was. `beforeRename` then makes durable whatever
 * the new journal refers to. `fields` is called last, for the new projection.
 */
export function replaceJournal(
  held: HeldJournal<unknown>,
  lines: Iterable<Line>,
  fields: () => ProjectionFields,
  beforeRename: () => void = () => {},
): void {
  const { kind, disk, paths, lock } = held;
  const draft = join(paths.directory, `.${kind.files.journal}.tmp`);
  const head = during("journal_replace", writeFailure(paths.store), () => {
    disk.remove(draft);
    try {
      const last = writeLines(held, draft, lines);
      beforeRename();
      if (lock.isDetached()) throw new Error(`${paths.directory} was moved or replaced`);
      disk.rename(draft, paths.journal);
      return last;
    } catch (error) {
      disk.remove(draft);
      throw error;
    }
  });
  // Make the rename durable first, or after a crash the projection could name a record that the old journal lacks.
  during("journal_sync", notKnownDurable(held), () => disk.syncDirectory(paths.directory));
  during("projection_write", projectionStale(held), () =>
    replaceFile(disk, paths.projection, encodeProjection(held, head, fields())),
  );
}

function writeLines({ disk }: HeldJournal<unknown>, path: string, lines: Iterable<Line>): Head {
  using file = disk.open(path, "create");
  let [offset, head]: [number, Head | undefined] = [0, undefined];
  for (const each of lines) {
    file.write(offset, each.line);
    offset += each.line.length;
    head = headOf(each);
  }
  if (!head) throw new Error("A journal needs a record");
  file.sync();
  return head;
}

/** Copies the journal to `name` in its directory, durably. */
export function keepOriginal({ disk, paths }: HeldJournal<unknown>, name: string): void {
  const draft = join(paths.directory, ".original.tmp");
  disk.remove(draft);
  {
    using original = disk.open(paths.journal, "read");
    using copy = disk.open(draft, "create");
    for (let offset = 0, size = original.size(); offset < size; offset += MAX_RECORD) {
      copy.write(offset, original.read(offset, Math.min(MAX_RECORD, size - offset)));
    }
    copy.sync();
  }
  disk.rename(draft, join(paths.directory, name));
  disk.syncDirectory(paths.directory);
}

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
