import type { DiskFile } from "../platform/disk.ts";
import { replaceFile } from "../platform/disk.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import { type Amendment, materialReplacements } from "../protocol/removals.ts";
import {
  directorySwapped,
  during,
  notCommitted,
  notKnownDurable,
  projectionStale,
  recordTooLarge,
} from "./failures.ts";
import type { HeldJournal } from "./held.ts";
import { encodeProjection, type ProjectionFields } from "./held.ts";
import { type Journal, journalBytes } from "./journal.ts";
import { type Materials, storeMaterials } from "./materials.ts";
import { type Head, headOf, type JournalRecord, type StoredRecord } from "./record.ts";

interface OpenJournal<Event> extends HeldJournal<Event> {
  file: DiskFile;
  /**
   * `records` may omit the acknowledged records, unless `commit` is given materials, which needs every past redaction.
   */
  journal: Pick<Journal<Event>, "records" | "head" | "acknowledged" | "torn">;
  /** Where the last whole record ends. */
  end: number;
  projection: Buffer | undefined;
}

/**
 * Exclusive access to a journal for one mutation, until disposed. Call `syncUnacknowledged`, then `commit` at most
 * once.
 */
export class Writer<Event extends Amendment> implements Disposable {
  readonly #open: OpenJournal<Event>;
  #projection: Buffer | undefined;

  constructor(open: OpenJournal<Event>) {
    this.#open = open;
    this.#projection = open.projection;
  }

  get records(): StoredRecord<Event>[] {
    return this.#open.journal.records;
  }

  /** Makes durable any record that an interrupted mutation wrote, before this command's reply depends on it. */
  syncUnacknowledged(fields: ProjectionFields): void {
    const { disk, file, journal, paths } = this.#open;
    if (journal.acknowledged === journal.head.sequence) return;
    during("journal_settle", notKnownDurable(this.#open), () => {
      // A failed sync can leave pages marked clean that never reached the disk, and a second sync
      // would skip them. Writing the same bytes again marks them dirty.
      const bytes = journalBytes({
        records: journal.records.filter(({ sequence }) => sequence > journal.acknowledged),
      });
      file.write(this.#open.end - bytes.length, bytes);
      file.sync();
      // The journal may have been renamed into place by a command that then died.
      if (journal.head.sequence > 1) disk.syncDirectory(paths.directory);
      // With no record acknowledged, nothing says that the directory's own name is durable either.
      if (journal.acknowledged === 0) {
        for (const directory of [paths.folder, paths.store, paths.commonDir]) disk.syncDirectory(directory);
      }
    });
    try {
      this.#acknowledge(journal.head, fields);
    } catch {
      // The records are durable, and this command has recorded nothing yet. `commit` tries again and reports it.
    }
  }

  /** Returns once `record` is durable. With no events in it, only tidies up after earlier crashes. */
  commit(record: JournalRecord<Event>, fields: ProjectionFields, materials: Materials = new Map()): void {
    const { id, disk, codec, file, journal, paths } = this.#open;
    const encoded = record.events.length > 0 ? codec.encode(record, journal.head) : undefined;
    if (encoded && encoded.line.length > MAX_RECORD) throw recordTooLarge(this.#open, encoded.line.length);

    during("prepare", notCommitted, () => this.#prepare());
    if (encoded) {
      during("material_write", notCommitted, () =>
        storeMaterials(disk, paths, id, this.#unredacted(materials)),
      );
      during("journal_write", notCommitted, () => file.write(this.#open.end, encoded.line));
      during("journal_sync", notKnownDurable(this.#open), () => file.sync());
    }
    this.#acknowledge(headOf(encoded ?? journal.head), fields);
  }

  /** Fetching an Issue again must not bring back a chapter that a redaction replaced. */
  #unredacted(materials: Materials): Materials {
    if (materials.size === 0) return materials;
    const replaced = materialReplacements(this.records.flatMap(({ events }) => events));
    return new Map([...materials].filter(([digest]) => !replaced.has(digest)));
  }

  #prepare(): void {
    const { disk, file, journal, lock, paths } = this.#open;
    if (lock.isDetached()) throw new Error(`${paths.directory} was moved or replaced`);
    for (const directory of [paths.store, paths.folder, paths.directory]) disk.ensureDirectory(directory);
    if (disk.kind(paths.materials) === "directory") disk.ensureDirectory(paths.materials);
    if (paths.lockFile && disk.kind(paths.lockFile) === "missing")
      disk.open(paths.lockFile, "create")[Symbol.dispose]();
    if (journal.torn) {
      // The fragment must be gone durably, or a crash in the next append could join old and new into one bad line.
      // One byte of it stays until the sync is done, so that if this process is killed, the next repeats the sync.
      file.truncate(this.#open.end + 1);
      file.sync();
      file.truncate(this.#open.end);
    }
  }

  #acknowledge(head: Head, fields: ProjectionFields): void {
    const { disk, lock, paths } = this.#open;
    if (lock.isDetached()) throw directorySwapped(this.#open);
    const projection = encodeProjection(this.#open, head, fields);
    if (this.#projection?.equals(projection)) return;
    // The directory is not synced: if this rename is lost, the projection is merely stale.
    during("projection_write", projectionStale(this.#open), () =>
      replaceFile(disk, paths.projection, projection),
    );
    this.#projection = projection;
  }

  [Symbol.dispose](): void {
    this.#open.file[Symbol.dispose]();
    this.#open.lock[Symbol.dispose]();
  }
}
