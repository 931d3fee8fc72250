import { join } from "node:path";
import { hexOf } from "../protocol/digest.ts";
import { type JournalKind, RUNS } from "./kind.ts";

/** `folder` holds the journals of `kind`. */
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
