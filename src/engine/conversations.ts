// Defines the conversation kind of journal, and reads one such journal into its turns.
import * as v from "valibot";
import type { Conversation } from "../conversation/conversation.ts";
import { type ConversationEvent, conversationEvent } from "../conversation/events.ts";
import { foldConversation } from "../conversation/fold.ts";
import { CONVERSATION_ID } from "../conversation/identity.ts";
import { type Disk, readSmallFile } from "../platform/disk.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import { runCommand } from "../protocol/next.ts";
import { invalid } from "../store/failures.ts";
import { type HeldJournal, type Located, openAndScan } from "../store/held.ts";
import { requireIntact } from "../store/journal.ts";
import type { JournalKind } from "../store/kind.ts";
import { type PendingFile, pendingFiles } from "../store/pending.ts";
import { Store } from "../store/store.ts";

export const CONVERSATIONS: JournalKind = {
  folder: "conversations",
  files: { journal: "journal.jsonl", projection: "conversation.json" },
  idKey: "conversation_id",
  idPattern: CONVERSATION_ID,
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

export type PendingRecord = PendingFile & { events: ConversationEvent[] };

const pendingEvents = v.array(conversationEvent);

/** The events in pending files, which are not yet in the journal, oldest first. An incomplete file is read as a gap. */
export function* pendingRecords({ disk, paths }: Located<ConversationEvent>): Generator<PendingRecord> {
  for (const file of pendingFiles(paths.directory)) {
    const bytes = readSmallFile(disk, file.path, MAX_RECORD / 2);
    // A writer may have appended and deleted the file since it was listed, if the caller holds no lock.
    if (!bytes && disk.kind(file.path) === "missing") continue;
    const { success, output } = v.safeParse(
      v.pipe(v.string(), v.parseJson(), pendingEvents),
      bytes?.toString(),
    );
    const lost = {
      type: "gap_noted",
      id: file.name,
      turn: null,
      at: file.at,
      reason: "record_lost",
    } as const;
    yield { ...file, events: success ? output : [lost] };
  }
}

/** Verifies the whole journal, and folds it together with its pending files. */
export const readConversation = (store: ConversationStore, id: string): Promise<Conversation> =>
  store.hold(id, "shared", foldHeld);

export function foldHeld(held: HeldJournal<ConversationEvent>): Conversation {
  const conversation = foldConversation([
    ...requireIntact(openAndScan(held)).records,
    ...pendingRecords(held),
  ]);
  if (conversation?.id !== held.id) throw invalid(held, "it does not begin this conversation");
  return conversation;
}
