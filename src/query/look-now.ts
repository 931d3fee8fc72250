// A look at the worktree by a command. After Escape an agent sends no event, so only this finds what it last did.
import type { Moment } from "../changes/moment.ts";
import { type MomentResult, observeMoment } from "../changes/observe.ts";
import { type RecordingOptions, readRecorded } from "../config/recorded.ts";
import type { ConversationEvent } from "../conversation/events.ts";
import { appendEvents, conversationJournal, hasJournal } from "../engine/append-conversation.ts";
import { CONVERSATIONS } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";

/** No agent is kept waiting, and whatever is not read in time could not be undone. */
const TIMEOUT_MS = 120_000;

/** Undefined where the user has not agreed to recording, or no longer does. */
export const recordingOf = ({ workspace }: Repository): RecordingOptions | undefined =>
  readRecorded().get(workspace.git_common_dir);

/** Records what has changed since the last look, and returns the agents' calls that are still open. */
export async function lookNow(
  repository: Repository,
  moment: Moment = { type: "inspection" },
): Promise<MomentResult["openCalls"]> {
  const recording = recordingOf(repository);
  if (!recording) return [];
  const { worktree_root: root, git_dir: gitDir, git_common_dir: commonDir } = repository.workspace;
  const { events, openCalls, acknowledge } = await observeMoment(moment, {
    disk: repository.disk,
    location: { root, gitDir, commonDir },
    keepsFiles: recording.files,
    timeoutMs: TIMEOUT_MS,
  });
  for (const [id, addressed] of Map.groupBy(events, ({ conversationId }) => conversationId))
    await appendIfKept(
      repository,
      id,
      addressed.map(({ event }) => event),
    );
  acknowledge();
  return openCalls;
}

/** `id` was read back from the store, so it may be malformed, or its conversation pruned. */
export async function appendIfKept(
  { disk, workspace }: Repository,
  id: string,
  events: ConversationEvent[],
): Promise<void> {
  const journal = CONVERSATIONS.idPattern.test(id) && conversationJournal(disk, workspace.git_common_dir, id);
  if (journal && hasJournal(journal)) await appendEvents(journal, events);
}
