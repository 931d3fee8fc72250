import { expectBulkWork } from "../platform/runtime.ts";
import { SlipwayError } from "../protocol/errors.ts";
import { localTo, readHistory } from "./load.ts";
import type { Repository } from "./repository.ts";
import type { History } from "./scan-history.ts";

const MANY_RUNS = 50;

export interface Listing {
  /** Oldest first. */
  runs: (History & { local: boolean })[];
  /** In ID order. */
  unavailable: UnavailableRun[];
}

export interface UnavailableRun {
  id: string;
  code: "run_busy" | "run_journal_invalid";
  detail: string;
}

/** Every Run in the store. One that cannot be read hides no other. */
export async function listAllRuns(repository: Repository): Promise<Listing> {
  const isLocal = localTo(repository);
  const listing: Listing = { runs: [], unavailable: [] };
  const ids = repository.store.ids();
  if (ids.length > MANY_RUNS) expectBulkWork();
  // Read concurrently, so that the waits for several locked Runs overlap.
  const loads = ids.map((id) => readHistory(repository, id).catch((error) => unavailable(id, error)));
  for (const loaded of await Promise.all(loads)) {
    if (!loaded) continue;
    if ("code" in loaded) listing.unavailable.push(loaded);
    else listing.runs.push({ ...loaded, local: isLocal(loaded.run) });
  }
  listing.runs.sort((a, b) => Date.parse(a.run.createdAt) - Date.parse(b.run.createdAt));
  return listing;
}

/** Undefined for a Run that was pruned after the store was listed. */
function unavailable(id: string, error: unknown): UnavailableRun | undefined {
  if (!(error instanceof SlipwayError)) throw error;
  if (error.code === "run_not_found") return undefined;
  return { id, code: error.code === "run_busy" ? "run_busy" : "run_journal_invalid", detail: error.message };
}
