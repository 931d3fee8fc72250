// What differs between kinds of journal, and where a kind keeps its files.

import { join } from "node:path";
import { hexOf } from "../protocol/digest.ts";
import { RUN_ID_PATTERN } from "../protocol/fields.ts";
import { inspectRun, listRuns, type Next, type Recovery } from "../protocol/next.ts";

export interface JournalKind {
  /** The kind's folder under `<git-common-dir>/slipway/`. It has one directory for each journal, named by its ID. */
  folder: string;
  /** The names of the files in that directory. `lock` is an empty file that other tools expect to find. */
  files: { journal: string; projection: string; lock?: string };
  /** The key under which the projection holds the ID. */
  idKey: string;
  /** An ID becomes a directory's name, so this must admit no path separator and no leading dot. */
  idPattern: RegExp;
  /** What reading does with an event of an unknown type. Skip only where no rule depends on any event. */
  unknownEvents: "refuse" | "skip";
  /** What messages call one, such as "Run". */
  noun: string;
  codes: { notFound: string; invalid: string; busy: string };
  /** The commands that errors suggest: one that lists these journals, and one that shows a single one. */
  list: Next | Recovery;
  inspect(id: string): Next | Recovery;
  /** Whether the Go tool wrote this kind too, in a format that needs migrating. */
  hasGoFormat?: boolean;
}

/** Names one journal. */
export interface JournalRef {
  kind: JournalKind;
  id: string;
}

export const RUNS: JournalKind = {
  folder: "runs",
  files: { journal: "journal.jsonl", projection: "run.json", lock: "run.lock" },
  idKey: "run_id",
  idPattern: RUN_ID_PATTERN,
  unknownEvents: "refuse",
  noun: "Run",
  codes: { notFound: "run_not_found", invalid: "run_journal_invalid", busy: "run_busy" },
  list: listRuns,
  inspect: inspectRun,
  hasGoFormat: true,
};

/** The store's directories. `folder` is the one that holds the journals of `kind`. */
export function storePaths(commonDir: string, kind: JournalKind = RUNS) {
  const store = join(commonDir, "slipway");
  return { commonDir, store, runs: join(store, RUNS.folder), folder: join(store, kind.folder) };
}

/** The files of the journal in `directory`. */
export function journalPaths({ files }: JournalKind, directory: string) {
  const materials = join(directory, "materials");
  return {
    directory,
    journal: join(directory, files.journal),
    projection: join(directory, files.projection),
    /** Never locked: the lock is on the directory itself. */
    lockFile: files.lock && join(directory, files.lock),
    materials,
    material: (digest: string) => join(materials, hexOf(digest)),
  };
}

export type StorePaths = ReturnType<typeof storePaths>;
export type JournalPaths = ReturnType<typeof journalPaths>;
