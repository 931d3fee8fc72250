import type { Environment } from "../../agents/agent.ts";
import { conversationsOf } from "../../run/usage.ts";
import type { Candidate } from "../candidates.ts";
import { readRun } from "../load.ts";
import type { Repository } from "../repository.ts";
import { type RunKind, runsThatAre, selectRun } from "../select.ts";
import { callingConversations, type RecordedUsage, recordUsage } from "./record.ts";

export async function syncUsage(
  repository: Repository,
  reference: string | undefined,
  env: Environment,
): Promise<RecordedUsage> {
  const run = await readRun(repository, await selectRun(repository, reference, LATEST_TRACKED));
  // Whoever merely asks for the figures is not charged to a Run that knows who worked on it.
  const conversations = conversationsOf(run).length === 0 ? callingConversations(env) : [];
  return recordUsage(repository, run.id, { command: "usage sync", conversations });
}

const tracking = runsThatAre(
  "tracking usage",
  (run) => run.settings.track_usage || conversationsOf(run).length > 0,
  { ended: true },
);

const workedAt = ({ run, updatedAt }: Candidate): number =>
  run ? Date.parse(run.latest?.issuedAt ?? run.createdAt) : updatedAt;

/** By its latest Action, since syncing an old Run updates it too. */
const LATEST_TRACKED: RunKind = {
  ...tracking,
  find: async (candidates) =>
    (await tracking.find(candidates)).sort((a, b) => workedAt(a) - workedAt(b)).slice(-1),
};
