// Finds and verifies the archives in a worktree. Anyone may have committed them, so nothing in them is trusted.
import { join } from "node:path";
import * as v from "valibot";
import { neededMaterials } from "../engine/chapters.ts";
import { historyFromBytes, type ScannedHistory } from "../engine/scan-history.ts";
import { type Disk, readSmallFile } from "../platform/disk.ts";
import { jsonObjectIn } from "../platform/lines.ts";
import { nativeDisk } from "../platform/native-disk.ts";
import { isSystemError } from "../platform/system-error.ts";
import { hexOf } from "../protocol/digest.ts";
import { RUN_ID_PATTERN } from "../protocol/fields.ts";
import { MAX_CHAPTER, MAX_RECORD } from "../protocol/limits.ts";
import { materialDigest } from "../protocol/source/catalog.ts";
import type { RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { type Bytes, damageAt, LINE_FEED, lines } from "../store/journal.ts";
import type { StoredRecord } from "../store/record.ts";

/** From the top of the worktree. */
export const ARCHIVES = ".slipway/changes/archive";
const STATE_FILE = "state.json";
export const materialFile = (hex: string): string => `materials/${hex}`;

export const JOURNAL_FILE = "journal.jsonl";

/** The most that a journal and its chapters may take together, in an archive or on a remote. */
export const MAX_COPY = 256 * 1024 * 1024;

let opened: Disk | undefined;

/** `nativeDisk` loads a native library, which is too slow to repeat for each file. */
function disk(): Disk {
  opened ??= nativeDisk();
  return opened;
}

export type Archive = ScannedHistory & {
  /** The folder's name, if nothing in it says which Run it is of. */
  id: string;
  /** From the top of the worktree, with forward slashes. */
  folder: string;
};

/** The first part of `folder` that is something other than a real directory, such as a symlink. */
export function obstacleTo(root: string, folder: string): string | undefined {
  const parts = folder.split("/");
  return parts
    .map((_, index) => parts.slice(0, index + 1).join("/"))
    .find((path) => ["file", "other"].includes(disk().kind(join(root, path))));
}

type IsWanted = (runId: string) => boolean;
/** The records of another copy of the wanted journal, with which an archive shares the lines that are the same. */
type Known = StoredRecord<RunEvent>[];
const ANY: IsWanted = () => true;

function archiveFolders(root: string): string[] {
  if (obstacleTo(root, ARCHIVES) || disk().kind(join(root, ARCHIVES)) === "missing") return [];
  return disk()
    .list(join(root, ARCHIVES))
    .filter((name) => !name.startsWith(".") && disk().kind(join(root, ARCHIVES, name)) === "directory")
    .sort()
    .map((name) => `${ARCHIVES}/${name}`);
}

/** Damaged ones included, in the order of their names. */
export const listArchives = (root: string, isWanted: IsWanted, known?: Known): Archive[] =>
  archiveFolders(root)
    .flatMap((folder) => readArchive(root, folder, isWanted, known) ?? [])
    .filter(({ id }) => isWanted(id));

export const hasArchives = (root: string): boolean =>
  archiveFolders(root).some((folder) => readArchive(root, folder));

/** One archive for each Run. If a merge left two, the longer undamaged one wins, since it has any later redaction. */
export function archivesByRun(root: string, isWanted: IsWanted, known?: Known): Map<string, Archive> {
  const length = ({ history }: Archive) => history?.records.length ?? 0;
  const worstFirst = listArchives(root, isWanted, known).sort(
    (a, b) => Number(!a.damage) - Number(!b.damage) || length(a) - length(b),
  );
  return new Map(worstFirst.map((archive) => [archive.id, archive]));
}

export const archiveOf = (root: string, runId: string, known?: Known): Archive | undefined =>
  archivesByRun(root, (id) => id === runId, known).get(runId);

const stateFile = v.object({
  run_id: v.pipe(v.string(), v.regex(RUN_ID_PATTERN)),
  head: v.object({ sequence: v.pipe(v.number(), v.integer(), v.minValue(1)), hash: v.string() }),
});

/** Undefined for a folder that is no archive, or is plainly that of a Run which is not wanted. */
export function readArchive(
  root: string,
  folder: string,
  isWanted = ANY,
  known?: Known,
): Archive | undefined {
  const stateBytes = readIn(root, `${folder}/${STATE_FILE}`, MAX_RECORD);
  const parsed = v.safeParse(stateFile, stateBytes && jsonObjectIn(stateBytes));
  const state = parsed.success ? parsed.output : undefined;
  const scanned = readingJournal(root, folder, (file) => {
    // Only if the two files agree, since a merge can mix the files of two archives with one name.
    const isUnwanted =
      state && !isWanted(state.run_id) && firstLine(file).includes(`"run_id":"${state.run_id}"`);
    return isUnwanted ? "unwanted" : historyFromBytes(file, undefined, known);
  });
  if (scanned === "unwanted") return undefined;
  const fallbackId = state?.run_id ?? folder.slice(folder.lastIndexOf("/") + 1);
  if (!scanned) {
    if (!state && readIn(root, `${folder}/request.md`, MAX_COPY) === undefined) return undefined;
    const problem = `cannot be read: ${JOURNAL_FILE} is missing, is no regular file or is over ${MAX_COPY} bytes`;
    return { id: fallbackId, folder, history: undefined, damage: damageAt(1, problem) };
  }

  const { history } = scanned;
  if (!history) return { ...scanned, id: fallbackId, folder };
  const { run, journal } = history;
  if (!RUN_ID_PATTERN.test(run.id))
    return { id: fallbackId, folder, history: undefined, damage: damageAt(1, "names no valid Run") };
  // A journal that lost its last lines still verifies, so its end is compared with state.json.
  const hasHead = !state || journal?.records[state.head.sequence - 1]?.hash === state.head.hash;
  if (scanned.damage || (run.state === "ended" && hasHead)) return { ...scanned, id: run.id, folder };
  const problem = hasHead ? "the Run has not ended" : `the last record that ${STATE_FILE} names is not there`;
  const damage = damageAt(history.records.length + 1, `is missing: ${problem}`);
  return { id: run.id, folder, history, damage };
}

function firstLine(file: Bytes): Buffer {
  const [line] = lines(file, file.size());
  return line?.at(-1) === LINE_FEED ? line : Buffer.alloc(0);
}

/** Undefined if the journal cannot be read, or is over the limit. */
function readingJournal<T>(root: string, folder: string, use: (file: Bytes) => T): T | undefined {
  try {
    using file = disk().open(join(root, folder, JOURNAL_FILE), "read");
    return file.size() > MAX_COPY ? undefined : use(file);
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

export const archivedJournal = (root: string, folder: string): Buffer | undefined =>
  readingJournal(root, folder, (file) => file.read(0, file.size()));

/** Compares each archived chapter with its digest. */
export function checkMaterials(
  root: string,
  folder: string,
  run: Run,
): { checked: number; problems: string[] } {
  const digests = neededMaterials(run);
  const isReachable = obstacleTo(root, `${folder}/materials`) === undefined;
  const problems = digests.flatMap((digest) => {
    const path = `${folder}/${materialFile(hexOf(digest))}`;
    const bytes = isReachable && /^\w+$/.test(hexOf(digest)) ? readIn(root, path, MAX_CHAPTER) : undefined;
    if (bytes && materialDigest(bytes) === digest) return [];
    const cause = bytes?.includes("\r\n") ? ", perhaps because its line ends were converted to CRLF" : "";
    return [`The chapter ${path} ${bytes ? `no longer matches its digest${cause}` : "is missing"}.`];
  });
  return { checked: digests.length, problems };
}

/** Undefined if it cannot be read, so that one bad archive does not fail the listing of the others. */
function readIn(root: string, path: string, limit: number): Buffer | undefined {
  try {
    return readSmallFile(disk(), join(root, path), limit);
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
