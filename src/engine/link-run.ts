// Notes in a recorded conversation that it worked on a Run. The Run's journal stays as it is, whoever takes its steps.
import type { ConversationEventOf } from "../conversation/events.ts";
import { CONVERSATION_ID, conversationJournalPath } from "../conversation/identity.ts";
import { leavePending } from "../store/pending.ts";
import type { Repository } from "./repository.ts";

/** It does nothing for a conversation that is not recorded, and never fails the step. */
export function linkRun(repository: Repository, runId: string, conversationId: string): void {
  if (!CONVERSATION_ID.test(conversationId)) return;
  const event: ConversationEventOf<"run_linked"> = {
    type: "run_linked",
    run_id: runId,
    at: repository.now(),
  };
  try {
    leavePending(conversationJournalPath(repository.workspace.git_common_dir, conversationId), [event]);
  } catch {
    // It has no journal, or no room. The Run's next step tries again.
  }
}
