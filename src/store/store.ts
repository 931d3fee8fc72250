import { statSync } from "node:fs";
import { join } from "node:path";
import type * as v from "valibot";
import { type Disk, type Lock, type LockMode, readSmallFile, whenLocked } from "../platform/disk.ts";
import { messageOf } from "../platform/system-error.ts";
import type { Amendment } from "../protocol/removals.ts";
import {
  abandonedStarts,
  appendSideFile,
  removeJournal,
  type StartClaim,
  sizeOfFiles,
  startJournal,
  sweepRemovals,
} from "./directory.ts";
import { during, storeUnavailable, writeFailure } from "./failures.ts";
import {
  type Folder,
  type HeldJournal,
  type Located,
  locate,
  lockJournal,
  openAndScan,
  openFolder,
  openJournal,
  readProjection,
  scanHeld,
} from "./held.ts";
import { type Journal, journalBytes, journalSize, requireIntact, type Scan } from "./journal.ts";
import { type JournalKind, RUNS } from "./kind.ts";
import { type Materials, readMaterial } from "./materials.ts";
import type { JournalRecord } from "./record.ts";
import { encodeAll } from "./replace.ts";
import { Writer } from "./writer.ts";

/** Some filesystems round a modification time down by this much. */
export const MTIME_SLACK_MS = 2000;

const NO_LOCK: Lock = { isDetached: () => false, [Symbol.dispose]() {} };

/** The journals of one kind in one repository. It does not know what their events mean. Reading writes nothing. */
export class Store<Event extends Amendment> {
  readonly #folder: Folder<Event>;

  constructor(
    disk: Disk,
    commonDir: string,
    event: v.GenericSchema<unknown, Event>,
    kind: JournalKind = RUNS,
  ) {
    this.#folder = openFolder(disk, commonDir, event, kind);
  }

  /** In ID order, whether or not they can be read. */
  ids(): string[] {
    return this.#names()
      .filter((name) => this.#folder.kind.idPattern.test(name))
      .sort();
  }

  has(id: string): boolean {
    return (
      this.#folder.kind.idPattern.test(id) &&
      this.#inspect(() => this.#folder.disk.kind(this.#locate(id).paths.directory)) !== "missing"
    );
  }

  async read(id: string): Promise<Journal<Event>> {
    return this.hold(id, "shared", (held) => requireIntact(openAndScan(held)));
  }

  async write(id: string): Promise<Writer<Event>> {
    return lockJournal(this.#locate(id), "exclusive", (held) => {
      using open = new DisposableStack();
      open.use(held.lock);
      const file = open.use(openJournal(held, "update"));
      const projection = readProjection(held);
      const journal = requireIntact(scanHeld(held, file, projection));
      open.move();
      return new Writer({ ...held, file, journal, projection, end: journalSize(journal) });
    });
  }

  /** Holds the journal's lock while `use` runs, whatever state it is in. */
  async hold<T>(id: string, mode: LockMode, use: (held: HeldJournal<Event>) => T): Promise<T> {
    return lockJournal(this.#locate(id), mode, (held) => {
      using _ = held.lock;
      return use(held);
    });
  }

  /**
   * Like `hold` with a shared lock, but never waits: if a writer has the lock, `use` runs without it. It may then see a
   * record that is not yet durable, or mistake a change in progress for damage.
   */
  async peek<T>(id: string, use: (held: HeldJournal<Event>) => T): Promise<T> {
    const tryLock: Disk["tryLock"] = (directory, mode) =>
      this.#folder.disk.tryLock(directory, mode) ?? NO_LOCK;
    const read = (held: HeldJournal<Event>) => {
      using _ = held.lock;
      return use(held);
    };
    return lockJournal(this.#locate(id), "shared", read, { locker: { tryLock } });
  }

  /** Deletes a journal whole or not at all, unless `confirm` throws. That runs under the lock, and may read the journal. */
  async remove(
    id: string,
    confirm?: (read: () => Scan<Event>, held: HeldJournal<Event>) => void | Promise<void>,
  ): Promise<void> {
    const { directory } = this.#locate(id).paths;
    const kind = this.#inspect(() => this.#folder.disk.kind(directory));
    // A file or symlink under a journal's name has no lock to take. Only the link is removed, never its target.
    if (kind === "file" || kind === "other")
      return during("remove", writeFailure(this.#folder.paths.store), () =>
        this.#folder.disk.remove(directory),
      );
    await lockJournal(this.#locate(id), "exclusive", async (held) => {
      using _ = held.lock;
      await confirm?.(() => openAndScan(held), held);
      removeJournal(held);
    });
  }

  /** Deletes what an interrupted `remove` left behind. */
  async sweepRemovals(): Promise<void> {
    this.#inspect(() => sweepRemovals(this.#folder.disk, this.#folder.paths.folder, this.#names()));
  }

  /**
   * Locks the whole store, for a decision that depends on several journals. It blocks only other callers of `lockAll`.
   * Take it before any journal's lock.
   */
  lockAll(): Promise<Lock> {
    return whenLocked(this.#folder.disk, this.#folder.paths.store, "exclusive", (lock) => lock);
  }

  /** Those of `ids` whose journals may have been written at `time` or later. */
  writtenSince(ids: string[], time: number): string[] {
    return ids.filter((id) => {
      const stats = statSync(this.#locate(id).paths.journal, { throwIfNoEntry: false });
      return stats !== undefined && stats.mtimeMs >= time - MTIME_SLACK_MS;
    });
  }

  /** The bytes of all files in the journal's directory. */
  async size(id: string): Promise<number> {
    const { directory } = this.#locate(id).paths;
    return this.#inspect(() =>
      this.#folder.disk.kind(directory) === "directory" ? sizeOfFiles(this.#folder.disk, directory) : 0,
    );
  }

  /** A file beside the journal, which is no part of the record. Undefined if absent or over `limit`. */
  readSideFile(id: string, name: string, limit: number): Buffer | undefined {
    // A listing asks every Run for a file that few have, and a failed open costs an exception.
    const path = this.sideFilePath(id, name);
    return path === undefined
      ? undefined
      : this.#inspect(() => readSmallFile(this.#folder.disk, path, limit));
  }

  /** Undefined if there is no such file beside the journal. */
  sideFilePath(id: string, name: string): string | undefined {
    const path = join(this.#folder.paths.folder, id, name);
    return this.#inspect(() => this.#folder.disk.kind(path)) === "missing" ? undefined : path;
  }

  /** Takes the journal's lock, so never call it inside a mutation. At `limit` the file moves to `NAME.1`. */
  async appendSideFile(id: string, name: string, bytes: Uint8Array, limit: number): Promise<void> {
    await this.hold(id, "exclusive", (held) => appendSideFile(held, name, bytes, limit));
  }

  /** The new journal is visible at once, but acknowledged only by a writer's `syncUnacknowledged`. */
  async create(id: string, first: JournalRecord<Event>, materials: Materials): Promise<StartClaim> {
    const journal = this.#locate(id);
    const lines = [journalBytes({ records: [...encodeAll(journal, [first])] })];
    try {
      return await startJournal(journal, { lines, materials });
    } catch (error) {
      throw writeFailure(journal.paths.store)("create", error);
    }
  }

  /** Claims the journals whose creator died before it could report their IDs. The caller must dispose of each claim. */
  abandonedStarts(): StartClaim[] {
    return during("create", writeFailure(this.#folder.paths.store), () => [
      ...abandonedStarts(this.#folder, this.#names()),
    ]);
  }

  readMaterial(id: string, digest: string): string {
    return readMaterial(this.#folder.disk, this.#locate(id).paths, id, digest);
  }

  #locate(id: string): Located<Event> {
    return locate(this.#folder, id);
  }

  #names(): string[] {
    const { folder } = this.#folder.paths;
    return this.#inspect(() =>
      this.#folder.disk.kind(folder) === "missing" ? [] : this.#folder.disk.list(folder),
    );
  }

  #inspect<T>(look: () => T): T {
    return during("open", (_, cause) => storeUnavailable(this.#folder.kind, messageOf(cause)), look);
  }
}
