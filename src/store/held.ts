// Opens a journal under its lock, and reads the projection beside it.
import { join } from "node:path";
import type * as v from "valibot";
import {
  type Disk,
  type DiskFile,
  type Lock,
  type LockMode,
  readSmallFile,
  whenLocked,
} from "../platform/disk.ts";
import { hasCode, isSystemError, messageOf } from "../platform/system-error.ts";
import { DIGEST_PATTERN } from "../protocol/digest.ts";
import type { Amendment } from "../protocol/removals.ts";
import {
  busy,
  during,
  invalid,
  needsMigration,
  notFound,
  storeUnavailable,
  writeFailure,
} from "./failures.ts";
import { type Bytes, JournalError, lines, type Scan, scanJournal } from "./journal.ts";
import {
  type JournalKind,
  type JournalPaths,
  type JournalRef,
  journalPaths,
  type StorePaths,
  storePaths,
} from "./kind.ts";
import { FORMAT_VERSION, type Head, RecordCodec, type StoredRecord } from "./record.ts";

/** The journals of one kind in one repository. */
export interface Folder<Event> {
  kind: JournalKind;
  disk: Disk;
  codec: RecordCodec<Event>;
  paths: StorePaths;
}

/** One journal, which need not exist. */
export interface Located<Event> extends Folder<Event>, JournalRef {
  paths: JournalPaths & StorePaths;
}

/** A journal whose directory is locked by this process. Its files have not been read, and may be damaged. */
export interface HeldJournal<Event> extends Located<Event> {
  lock: Lock;
}

/** Refuses a store that is anything but real directories. One that does not exist yet is empty. */
export function openFolder<Event>(
  disk: Disk,
  commonDir: string,
  event: v.GenericSchema<unknown, Event>,
  kind: JournalKind,
): Folder<Event> {
  const paths = storePaths(commonDir, kind);
  for (const path of [paths.store, paths.folder]) {
    const entry = during(
      "open",
      (_, cause) => storeUnavailable(kind, messageOf(cause)),
      () => disk.kind(path),
    );
    if (entry === "file" || entry === "other")
      throw storeUnavailable(kind, `${path} is a symlink or not a directory`);
  }
  return { kind, disk, codec: new RecordCodec(event, kind.unknownEvents), paths };
}

/** Refuses an ID that is not valid for the kind, since it could name any path. */
export function locate<Event>(folder: Folder<Event>, id: string): Located<Event> {
  const { kind, paths } = folder;
  if (!kind.idPattern.test(id)) throw notFound({ kind, id });
  return { ...folder, id, paths: { ...paths, ...journalPaths(kind, join(paths.folder, id)) } };
}

/**
 * Takes the journal's lock and hands it to `use`, which must release it. Failures get the error codes of the journal's
 * kind.
 */
export async function lockJournal<Event, T>(
  journal: Located<Event>,
  mode: LockMode,
  use: (held: HeldJournal<Event>) => T | Promise<T>,
  { waitMs, locker = journal.disk }: { waitMs?: number; locker?: Pick<Disk, "tryLock"> } = {},
): Promise<T> {
  const { directory, store } = journal.paths;
  try {
    return await whenLocked(locker, directory, mode, (lock) => use({ ...journal, lock }), waitMs);
  } catch (error) {
    if (error instanceof JournalError) throw invalid(journal, error.message, error.damage);
    if (hasCode(error, "EBUSY")) throw busy(journal, mode === "exclusive");
    if (hasCode(error, "ENOENT")) throw notFound(journal);
    if (hasCode(error, "ENOTDIR", "ELOOP"))
      throw invalid(journal, `${directory} is a symlink or not a directory`);
    if (!isSystemError(error)) throw error;
    throw mode === "exclusive" ? writeFailure(store)("open", error) : invalid(journal, error.message);
  }
}

export function openJournal(
  { kind, disk, paths }: HeldJournal<unknown>,
  purpose: "read" | "update",
): DiskFile {
  try {
    return disk.open(paths.journal, purpose);
  } catch (error) {
    const message = `${kind.files.journal} is missing`;
    // It counts as damage, since a repair can bring the journal back from a copy.
    if (hasCode(error, "ENOENT")) throw new JournalError(message, { line: 1, message, isNewer: false });
    if (hasCode(error, "ELOOP", "EINVAL", "EISDIR"))
      throw new JournalError(`${kind.files.journal} is not a regular file`);
    throw error;
  }
}

export const readProjection = ({ disk, paths }: HeldJournal<unknown>): Buffer | undefined =>
  readSmallFile(disk, paths.projection, MAX_PROJECTION);

/** Refuses a journal in the Go tool's format with `run_needs_migration`. */
export function scanHeld<Event extends Amendment>(
  held: HeldJournal<Event>,
  file: Bytes,
  projection: Buffer | undefined,
  known?: StoredRecord<Event>[],
): Scan<Event> {
  const scan = scanJournal(file, held.codec, acknowledgedHead(projection), {
    projectionFile: held.kind.files.projection,
    known,
  });
  if (scan.records.length === 0 && held.kind.hasGoFormat && isGoJournal(file)) throw needsMigration(held.id);
  return scan;
}

/** Opens and scans a locked journal of any kind. For `known`, see `ScanOptions`. */
export function openAndScan<Event extends Amendment>(
  held: HeldJournal<Event>,
  known?: StoredRecord<Event>[],
): Scan<Event> {
  using file = openJournal(held, "read");
  return scanHeld(held, file, readProjection(held), known);
}

export function isGoJournal(file: Bytes): boolean {
  const [first] = lines(file, file.size());
  try {
    const { type, data } = JSON.parse(String(first));
    return type === "run_started" && data.event_version === 2;
  } catch {
    return false;
  }
}

// The projection is a small file beside a journal, such as run.json. It names the last record that was
// acknowledged, which reveals a journal that lost its end. It is never a source of state.

export const MAX_PROJECTION = 64 * 1024;

/** What a Run's projection tells someone who looks through the store by hand. It holds no free text. */
export interface RunProjection {
  state: string;
  updated_at: string;
}

/** What a kind of journal adds to its projection. */
export type ProjectionFields = RunProjection | { summary?: unknown };

export function encodeProjection({ kind, id }: JournalRef, head: Head, fields: ProjectionFields): Buffer {
  return Buffer.from(`${JSON.stringify({ format: FORMAT_VERSION, [kind.idKey]: id, ...head, ...fields })}\n`);
}

/** Empty for a projection that is absent or is not JSON. */
export function parseProjection(projection: Uint8Array | undefined): Record<string, unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(projection)) ?? {};
  } catch {
    return {};
  }
}

/** Undefined for a projection that is absent or garbage: it then acknowledges nothing. */
export function acknowledgedHead(projection: Uint8Array | undefined): Head | undefined {
  const { sequence, hash } = parseProjection(projection);
  if (typeof sequence !== "number" || !Number.isInteger(sequence) || sequence < 1) return undefined;
  return typeof hash === "string" && DIGEST_PATTERN.test(hash) ? { sequence, hash } : undefined;
}

export const projectionOf = (run: { state: string; updatedAt: string }): RunProjection => ({
  state: run.state,
  updated_at: run.updatedAt,
});
