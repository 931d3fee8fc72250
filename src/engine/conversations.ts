// Conversations as a kind of journal, and the way from one journal to its turns.
import type { Conversation } from "../conversation/conversation.ts";
import { type ConversationEvent, conversationEvent } from "../conversation/events.ts";
import { foldConversation } from "../conversation/fold.ts";
import type { Disk } from "../platform/disk.ts";
import { runCommand } from "../protocol/next.ts";
import { invalid } from "../store/failures.ts";
import type { JournalKind } from "../store/kind.ts";
import { Store } from "../store/store.ts";

export const CONVERSATIONS: JournalKind = {
  folder: "conversations",
  files: { journal: "journal.jsonl", projection: "conversation.json" },
  idKey: "conversation_id",
  idPattern: /^\w[\w-]{0,127}$/,
  unknownEvents: "skip",
  noun: "Conversation",
  codes: {
    notFound: "conversation_not_found",
    invalid: "conversation_journal_invalid",
    busy: "conversation_busy",
  },
  list: runCommand("list-conversations", ["history"]),
  inspect: (id) => runCommand("show-conversation", ["show", id]),
};

export type ConversationStore = Store<ConversationEvent>;

export const openConversations = (disk: Disk, commonDir: string): ConversationStore =>
  new Store(disk, commonDir, conversationEvent, CONVERSATIONS);

/** Verifies and folds the whole journal. */
export async function readConversation(store: ConversationStore, id: string): Promise<Conversation> {
  const conversation = foldConversation((await store.read(id)).records);
  if (conversation?.id !== id)
    throw invalid({ kind: CONVERSATIONS, id }, "it does not begin this conversation");
  return conversation;
}
