// Reads what it can from a Run whose journal does not load: enough to decide whether a command could refer to it.
import * as v from "valibot";
import { SlipwayError } from "../protocol/errors.ts";
import type { RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { type HeldJournal, isGoJournal, openJournal, readProjection, scanHeld } from "../store/held.ts";
import { JournalError, lines } from "../store/journal.ts";
import { localTo } from "./load.ts";
import type { Repository } from "./repository.ts";
import { historyFromGo, historyFromScan } from "./scan-history.ts";

/** Only the records that start or relocate a Run have this key. Inside a text, its quotes would be escaped. */
const WORKTREE_KEY = '"worktree_root":';

const lastAcknowledged = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ state: v.string(), updated_at: v.pipe(v.string(), v.isoTimestamp()) }),
);

interface SurvivingParts {
  /** As of the last record before the damage. */
  run?: Run;
  /** The lines from the damage on that name a worktree. They cannot be verified. */
  moves: Buffer[];
  projection?: Buffer;
}

/** Where the readable parts do not say otherwise, the Run counts as this worktree's, unfinished and the latest. */
export async function inspectDamagedRun(repository: Repository, id: string) {
  const { run, moves, projection } = await repository.store
    .peek(id, readSurvivingParts)
    .catch((error): SurvivingParts => {
      if (!(error instanceof SlipwayError)) throw error;
      return { moves: [] };
    });
  const { success, output: last } = v.safeParse(lastAcknowledged, projection?.toString());
  const { id: workspaceId, worktree_root } = repository.workspace;
  // Match on the workspace's ID or its path, since one of the two may be the damaged part.
  const namesThisWorktree = (line: Buffer) =>
    line.includes(workspaceId) || line.includes(WORKTREE_KEY + JSON.stringify(worktree_root));
  const wasLocal = run ? localTo(repository)(run) : moves.length === 0;
  return {
    local: wasLocal || moves.some(namesThisWorktree),
    isEnded: run?.state === "ended" || (success && last.state === "ended"),
    updatedAt: success ? Date.parse(last.updated_at) : Date.now(),
    hasSlug: (slug: string) =>
      run ? run.slug.normalize() === slug.normalize() : moves[0]?.includes(JSON.stringify(slug)),
  };
}

function readSurvivingParts(held: HeldJournal<RunEvent>): SurvivingParts {
  const projection = readProjection(held);
  try {
    using file = openJournal(held, "read");
    const { history } = isGoJournal(file)
      ? historyFromGo(file, held.id)
      : historyFromScan(scanHeld(held, file, projection), held.id);
    const unverified = lines(file, file.size()).drop(history?.records.length ?? 0);
    const moves = unverified.filter((line) => line.includes(WORKTREE_KEY)).toArray();
    return { run: history?.run, moves, projection };
  } catch (error) {
    if (!(error instanceof JournalError)) throw error;
    return { moves: [], projection };
  }
}
