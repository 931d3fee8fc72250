// `fetched.json` in a Run's directory says that its journal came from another clone. Such a journal
// could claim any path and mark, so the Run is foreign until a relocation names the ID in that file,
// which is made here and never sent. The file is outside the journal so that a fetch adds no record.
import { join } from "node:path";
import * as v from "valibot";
import { replaceFile } from "../platform/disk.ts";
import type { Run } from "../run/run.ts";
import type { HeldJournal } from "../store/held.ts";
import type { Repository } from "./repository.ts";

export const ARRIVAL_FILE = "fetched.json";

const arrival = v.object({
  /** Random, and new each time that a fetch changes the journal. */
  id: v.string(),
  /** Of the clone that sent the Run; null if it could not tell. */
  root_commits: v.nullable(v.array(v.string())),
});

export type Arrival = v.InferOutput<typeof arrival>;

export function readArrival({ store }: Repository, runId: string): Arrival | undefined {
  const bytes = store.readSideFile(runId, ARRIVAL_FILE, Number.POSITIVE_INFINITY);
  if (!bytes) return undefined;
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), arrival), bytes.toString());
  // A damaged file still says that the Run was fetched.
  return parsed.success ? parsed.output : { id: "unreadable", root_commits: null };
}

export function awaitsTakeOver(repository: Repository, run: Run): boolean {
  const found = readArrival(repository, run.id);
  return found !== undefined && found.id !== run.lastRelocation?.arrival;
}

/** The content of `ARRIVAL_FILE` for a journal that is about to take records from elsewhere. */
export const newArrival = (rootCommits: Arrival["root_commits"]): Buffer =>
  Buffer.from(`${JSON.stringify({ id: crypto.randomUUID(), root_commits: rootCommits })}\n`);

/**
 * Writes `ARRIVAL_FILE`. Call it before replacing the journal, so that fetched records are never taken for local ones.
 */
export function markArrival(
  { disk, paths }: HeldJournal<unknown>,
  rootCommits: Arrival["root_commits"],
): void {
  replaceFile(disk, join(paths.directory, ARRIVAL_FILE), newArrival(rootCommits));
  disk.syncDirectory(paths.directory);
}
