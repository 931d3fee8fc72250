import { join } from "node:path";
import type * as v from "valibot";
import type { Disk, Lock, LockMode } from "../platform/disk.ts";
import { readSmallFile, whenLocked } from "../platform/durable.ts";
import { hasCode, isSystemError, messageOf } from "../platform/system-error.ts";
import { RUN_ID_PATTERN } from "../protocol/fields.ts";
import type { Amendment } from "../protocol/removals.ts";
import { abandonedStarts, createRun, type Start } from "./creation.ts";
import { encodeAll } from "./encoding.ts";
import { during, journalInvalid, notAdmitted, runBusy, runNotFound, storeUnavailable } from "./failures.ts";
import { appendSideFile, removeRun, sizeOfFiles, sweepRemovals } from "./files.ts";
import { type HeldRun, openJournal, readProjection, scanHeld, scanRun } from "./held.ts";
import { type Journal, JournalError, journalBytes, requireIntact, type Scan } from "./journal.ts";
import { type Materials, readMaterial } from "./materials.ts";
import { runPaths, type StorePaths, storePaths } from "./paths.ts";
import { type JournalRecord, RecordCodec } from "./record.ts";
import { Writer } from "./writer.ts";

const NO_LOCK: Lock = { isDetached: () => false, [Symbol.dispose]() {} };

/** The Runs of one repository, as journals of events whose meaning it does not know. Reading writes nothing. */
export class Store<Event extends Amendment> {
  readonly #disk: Disk;
  readonly #paths: StorePaths;
  readonly #codec: RecordCodec<Event>;

  /** Refuses a store that is anything but real directories. One that does not exist yet is empty. */
  constructor(disk: Disk, commonDir: string, event: v.GenericSchema<unknown, Event>) {
    this.#disk = disk;
    this.#paths = storePaths(commonDir);
    this.#codec = new RecordCodec(event);
    for (const path of [this.#paths.store, this.#paths.runs]) {
      const kind = this.#inspect(() => disk.kind(path));
      if (kind === "file" || kind === "other")
        throw storeUnavailable(`${path} is a symlink or not a directory`);
    }
  }

  /** In ID order, whether or not they can be read. */
  ids(): string[] {
    return this.#names()
      .filter((name) => RUN_ID_PATTERN.test(name))
      .sort();
  }

  has(id: string): boolean {
    return (
      RUN_ID_PATTERN.test(id) && this.#inspect(() => this.#disk.kind(this.#run(id).directory)) !== "missing"
    );
  }

  read(id: string): Promise<Journal<Event>> {
    return this.hold(id, "shared", (run) => requireIntact(scanRun(run)));
  }

  write(id: string): Promise<Writer<Event>> {
    return this.#whenLocked(id, "exclusive", (run) => {
      using held = new DisposableStack();
      held.use(run.lock);
      const file = held.use(openJournal(run, "update"));
      const projection = readProjection(run);
      const journal = requireIntact(scanHeld(run, file, projection));
      held.move();
      return new Writer({ ...run, file, journal, projection });
    });
  }

  /** Holds the Run's lock while `use` runs, whatever state its journal is in. */
  hold<T>(id: string, mode: LockMode, use: (run: HeldRun<Event>) => T): Promise<T> {
    return this.#whenLocked(id, mode, (run) => {
      using _ = run.lock;
      return use(run);
    });
  }

  /**
   * `hold` for reading that never waits: beside a writer, `use` runs without the lock. It may then see a record that
   * is not yet durable, or take a change in progress for damage.
   */
  peek<T>(id: string, use: (run: HeldRun<Event>) => T): Promise<T> {
    const tryLock: Disk["tryLock"] = (directory, mode) => this.#disk.tryLock(directory, mode) ?? NO_LOCK;
    const read = (run: HeldRun<Event>) => {
      using _ = run.lock;
      return use(run);
    };
    return this.#whenLocked(id, "shared", read, { tryLock });
  }

  /** Deletes a Run whole or not at all, unless `confirm` throws. That runs under the lock, and may read the Run. */
  async remove(id: string, confirm?: (read: () => Scan<Event>) => void | Promise<void>): Promise<void> {
    const { directory } = this.#run(id);
    const kind = this.#inspect(() => this.#disk.kind(directory));
    // A file or symlink under a Run's name has no lock to take. What a link leads to is not ours.
    if (kind === "file" || kind === "other")
      return during("remove", notAdmitted(this.#paths.store), () => this.#disk.remove(directory));
    await this.#whenLocked(id, "exclusive", async (run) => {
      using _ = run.lock;
      await confirm?.(() => scanRun(run));
      removeRun(run);
    });
  }

  /** Deletes what an interrupted `remove` left behind. */
  async sweepRemovals(): Promise<void> {
    this.#inspect(() => sweepRemovals(this.#disk, this.#paths.runs, this.#names()));
  }

  /** The bytes of all files in the Run's directory. */
  async size(id: string): Promise<number> {
    const { directory } = this.#run(id);
    return this.#inspect(() =>
      this.#disk.kind(directory) === "directory" ? sizeOfFiles(this.#disk, directory) : 0,
    );
  }

  /** A file beside the journal, which is no part of the record. Undefined if absent or over `limit`. */
  readSideFile(id: string, name: string, limit: number): Buffer | undefined {
    const path = join(this.#paths.runs, id, name);
    // A listing asks every Run for a file that few have, and a failed open costs an exception.
    return this.#inspect(() =>
      this.#disk.kind(path) === "missing" ? undefined : readSmallFile(this.#disk, path, limit),
    );
  }

  /** Takes the Run's lock, so never call it inside a mutation. At `limit` the file moves to `NAME.1`. */
  async appendSideFile(id: string, name: string, bytes: Uint8Array, limit: number): Promise<void> {
    await this.hold(id, "exclusive", (run) => appendSideFile(run, name, bytes, limit));
  }

  /** The new Run is visible at once, but acknowledged only by a writer's `settle`. */
  async create(id: string, first: JournalRecord<Event>, materials: Materials): Promise<Start> {
    const journal = journalBytes({ records: [...encodeAll({ id, codec: this.#codec }, [first])] });
    try {
      return await createRun(this.#disk, this.#paths, id, journal, materials);
    } catch (error) {
      throw notAdmitted(this.#paths.store)("create", error);
    }
  }

  /** The caller disposes of each. */
  abandonedStarts(): Start[] {
    return during("create", notAdmitted(this.#paths.store), () => [
      ...abandonedStarts(this.#disk, this.#paths, this.#names()),
    ]);
  }

  readMaterial(id: string, digest: string): string {
    return readMaterial(this.#disk, this.#run(id), id, digest);
  }

  #run(id: string) {
    return runPaths(join(this.#paths.runs, id));
  }

  #names(): string[] {
    const { runs } = this.#paths;
    return this.#inspect(() => (this.#disk.kind(runs) === "missing" ? [] : this.#disk.list(runs)));
  }

  #inspect<T>(look: () => T): T {
    return during("open", (_, cause) => storeUnavailable(messageOf(cause)), look);
  }

  /** Hands the lock to `use`, which must release it. */
  async #whenLocked<T>(
    id: string,
    mode: LockMode,
    use: (run: HeldRun<Event>) => T | Promise<T>,
    locker: Pick<Disk, "tryLock"> = this.#disk,
  ): Promise<T> {
    const [disk, codec, paths] = [this.#disk, this.#codec, { ...this.#paths, ...this.#run(id) }];
    try {
      return await whenLocked(locker, paths.directory, mode, (lock) => use({ id, disk, codec, paths, lock }));
    } catch (error) {
      if (error instanceof JournalError) throw journalInvalid(id, error.message, error.damage);
      if (hasCode(error, "EBUSY")) throw runBusy(id, mode === "exclusive");
      if (hasCode(error, "ENOENT")) throw runNotFound(id);
      if (hasCode(error, "ENOTDIR", "ELOOP"))
        throw journalInvalid(id, `${paths.directory} is a symlink or not a directory`);
      if (!isSystemError(error)) throw error;
      throw mode === "exclusive"
        ? notAdmitted(this.#paths.store)("open", error)
        : journalInvalid(id, error.message);
    }
  }
}
