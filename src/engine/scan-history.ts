// Reads a Run from a journal that may be damaged or come from outside the store, and reports the damage.
import { GoReader } from "../compat/go/reader.ts";
import { type RunEvent, runEvent } from "../run/events.ts";
import { replay } from "../run/evolve.ts";
import { HistoryError, type Run } from "../run/run.ts";
import { isGoJournal, openJournal, readProjection, scanHeld } from "../store/held.ts";
import {
  type Bytes,
  bytesOf,
  type Damage,
  damageAt,
  type Journal,
  JournalError,
  requireIntact,
  type Scan,
  scanJournal,
} from "../store/journal.ts";
import { type JournalRecord, RecordCodec, type StoredRecord } from "../store/record.ts";
import type { Repository } from "./repository.ts";

/** A Run and the records that it was folded from. */
export interface History {
  run: Run;
  records: JournalRecord<RunEvent>[];
  /** The same records with their stored bytes and hashes. Undefined for a Run in the Go tool's format. */
  journal: Journal<RunEvent> | undefined;
}

/** With damage, `history` is the records whose sealed parts verify and make sense; undefined if none does. */
export type ScannedHistory =
  | { history: History; damage: undefined }
  | { history: History | undefined; damage: Damage };

/** Like `readHistory`, but returns damage instead of throwing. A journal that cannot be opened still throws. */
export function scanHistory({ store }: Pick<Repository, "store">, id: string): Promise<ScannedHistory> {
  return store.hold(id, "shared", (held) => {
    using file = openJournal(held, "read");
    return isGoJournal(file)
      ? historyFromGo(file, id)
      : historyFromScan(scanHeld(held, file, readProjection(held)), id);
  });
}

export function historyFromGo(file: Bytes, id: string): ScannedHistory {
  const records: JournalRecord<RunEvent>[] = [];
  const history = () => ({ run: replay(records), records, journal: undefined });
  try {
    for (const record of new GoReader(file, id)) records.push(record);
    return { history: history(), damage: undefined };
  } catch (error) {
    if (!(error instanceof JournalError && error.damage)) throw error;
    return { history: records.length > 0 ? history() : undefined, damage: error.damage };
  }
}

/** An archived or fetched journal. It was not being written, so a last line that is cut is damage too. */
export function historyFromBytes(
  bytes: Buffer | Bytes,
  expectedId?: string,
  known?: StoredRecord<RunEvent>[],
): ScannedHistory {
  const file = Buffer.isBuffer(bytes) ? bytesOf(bytes) : bytes;
  const scan = scanJournal(file, new RecordCodec(runEvent), undefined, { known });
  // This replaces a report of a missing text, since the cut line may be the redaction that explains it.
  if (scan.torn) scan.damage = damageAt(scan.records.length + 1, "is cut short");
  return historyFromScan(scan, expectedId);
}

export function historyFromScan(scan: Scan<RunEvent>, expectedId: string | undefined): ScannedHistory {
  const { run, count, damage = scan.damage } = foldPrefix(scan.records, expectedId);
  if (!run) return { history: undefined, damage: scan.damage ?? (damage as Damage) };
  const records = scan.records.slice(0, count);
  const history = { run, records, journal: requireIntact({ ...scan, records, damage: undefined }) };
  return damage ? { history, damage } : { history, damage: undefined };
}

/** Replays as many records as make sense together. `count` is how many, and `damage` says why the next one does not. */
export function foldPrefix(
  records: JournalRecord<RunEvent>[],
  expectedId: string | undefined,
): { run?: Run; count: number; damage?: Damage } {
  try {
    const run = replay(records);
    if (expectedId === undefined || run.id === expectedId) return { run, count: records.length };
    return { count: 0, damage: damageAt(1, `starts another Run, ${run.id}`) };
  } catch (error) {
    if (!(error instanceof HistoryError)) throw error;
    const before = error.line > 1 ? foldPrefix(records.slice(0, error.line - 1), expectedId) : { count: 0 };
    return { damage: damageAt(error.line, error.message), ...before };
  }
}
