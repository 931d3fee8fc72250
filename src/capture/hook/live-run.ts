// What an agent that has lost its context needs to go on with the Run that is live in its worktree.
import { byRank, Candidates } from "../../engine/candidates.ts";
import { openRepository } from "../../engine/repository.ts";
import { workspaceIdentity } from "../../protocol/workspace.ts";
import { isLive } from "../../run/run.ts";
import { unmetChecks } from "../../run/unresolved.ts";
import { recap } from "../../run/views/handover.ts";
import type { Visit } from "./visit.ts";

/** Agents pass on about 10 KB of a hook's context, and replace more with a preview. */
const MAX_RECAP = 8000;

/** Of several, it takes the one that this conversation worked on last, or else the latest. */
export async function recapOfLiveRun({ location, progress }: Visit): Promise<string | undefined> {
  const repository = openRepository(workspaceIdentity(location.root, location.gitDir, location.commonDir));
  const candidates = (await new Candidates(repository).unfinished()).sort(byRank);
  const live = candidates.flatMap(({ run, local }) => (run && local && isLive(run) ? run : []));
  const run = live.find(({ id }) => id === progress.runId) ?? live[0];
  if (!run) return undefined;
  const lead = `A slipway Run is live in this worktree. \`slipway status ${run.id}\` says how to go on with it.`;
  // The tree is not computed, since that could run a filter that the repository names.
  return `${lead}\n\n${recap(run, unmetChecks(run, null), MAX_RECAP)}`;
}
