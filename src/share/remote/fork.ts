// Forks a remote's copy of a Run, for when this clone's copy has diverged from it.

import { type ForkOptions, forkHistory } from "../../engine/fork.ts";
import type { Repository } from "../../engine/repository.ts";
import { historyFromBytes } from "../../engine/scan-history.ts";
import type { StartedRun } from "../../engine/start.ts";
import { runCommand } from "../../protocol/next.ts";
import { runEvent } from "../../run/events.ts";
import { journalBytes } from "../../store/journal.ts";
import { RecordCodec } from "../../store/record.ts";
import { encodeAll } from "../../store/replace.ts";
import { readOwnCopy } from "../copy.ts";
import { refuse } from "../errors.ts";
import { withRedactionsOf } from "../merge.ts";
import { chooseRemote, mirroredRuns } from "./refs.ts";
import { readRemoteCopy } from "./run-commit.ts";

/** From the copy as it was last fetched, but without what has been redacted here. */
export async function forkRemoteCopy(
  repository: Repository,
  id: string,
  remoteName: string,
  options: ForkOptions,
): Promise<StartedRun> {
  const root = repository.workspace.worktree_root;
  const remote = await chooseRemote(root, remoteName);
  const ref = (await mirroredRuns(root, remote)).find(({ runId }) => runId === id);
  if (!ref) {
    const fetch = runCommand("fetch", ["fetch"], ["--remote", remote]);
    throw refuse("remote_copy_not_found", `No copy of Run ${id} has been fetched from ${remote}.`, fetch);
  }
  const invalid = (problem: string) =>
    refuse("remote_copy_invalid", `The copy of Run ${id} from ${remote} cannot be forked: ${problem}.`);
  const theirs = await readRemoteCopy(root, ref);
  if (typeof theirs === "string") throw invalid(theirs);

  const ours = await readOwnCopy(repository, id);
  const { records, head } = theirs.journal;
  const encoder = { id, codec: new RecordCodec(runEvent) };
  const cleaned = withRedactionsOf(records, ours.journal.records, (events) => [
    ...encodeAll(encoder, [{ at: repository.now(), events }], head),
  ]);
  const { history, damage } = historyFromBytes(journalBytes({ records: cleaned ?? records }), id);
  if (damage) throw invalid(damage.message);
  const readMaterial = (digest: string) =>
    theirs.materials.get(digest) ?? repository.store.readMaterial(id, digest);
  // The fork names the head that the remote has, not the record that was made just now.
  return forkHistory(repository, { ...history, journal: theirs.journal }, readMaterial, options);
}
