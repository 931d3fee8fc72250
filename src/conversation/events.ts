// Every fact that a conversation's journal can hold; docs/journal.md describes each. A hook appends without reading
// the journal, so an event may be repeated or come late, and the fold sorts that out.

import * as v from "valibot";
import { count, event, flag, freeText, sealed, time } from "../protocol/fields.ts";
import { REPAIR_EVENTS } from "../protocol/repair-events.ts";
import { cursorFields, entryFields } from "../protocol/usage-fields.ts";
import { CHECK_EVENTS } from "./checks.ts";

/** Where in a conversation something happened. */
const moment = {
  /** The agent's own ID for the turn; null if it gave none. */
  turn: v.nullable(sealed),
  /** The subagent that did it. */
  subagent: v.optional(sealed),
  /** When it happened, if that is not the record's time. */
  at: v.optional(time),
};

/** A look's events are delivered again after a kill. This ID tells the copies from new ones. */
const id = sealed;

/** Who was at work. `outside` means no recorded agent. */
export const changeOrigin = v.picklist(["agent", "outside", "ambiguous", "undo"]);
export const changeBasis = v.picklist(["edit", "command"]);

/** One side of a change. Null where there was no file. */
export const fileVersion = v.nullable(
  v.strictObject({
    /** Of the raw bytes, or of a symlink's target. It names the snapshot. Null if the content is not known. */
    sha256: v.nullable(sealed),
    mode: v.picklist(["file", "executable", "symlink"]),
    /** The permission bits of a file that not everyone may read. */
    permissions: v.optional(count),
  }),
);

const fileChange = v.strictObject({
  /** From the root of the worktree, with forward slashes. */
  path: sealed,
  /** The exact bytes of a path that is not UTF-8, in hex. */
  path_hex: v.optional(sealed),
  before: fileVersion,
  after: fileVersion,
  /** The new content was not written here: it was moved, taken from a commit or a stash, or put back by `undo`. */
  source: v.optional(v.picklist(["moved", "git", "undo"])),
  /** The path that the same look found deleted. Without a `source`, the file was edited as well as moved. */
  moved_from: v.optional(sealed),
  /** It was moved here from where nothing is recorded, such as an ignored path. This may be its only copy. */
  is_older: v.optional(flag),
});

/** The whole figures of one reply, as far as they were written. A later entry may repeat it. */
const replyUsage = v.strictObject({ ...entryFields, turn: moment.turn });

export const transcriptCursor = v.strictObject({
  ...cursorFields,
  /** The turn that the next line is in, and where that began, unless it was in another repository. */
  turn: v.optional(sealed),
  directory: v.optional(v.nullable(sealed)),
});

/** Which changes an undo takes back: those of these turns, in the files that `coversPath` finds. */
const undoScope = { turn_ids: v.array(sealed), paths: v.array(sealed), includes_ambiguous: flag };

export const conversationEvent = v.variant("type", [
  event("conversation_began", {
    conversation_id: sealed,
    agent: sealed,
    origin: v.picklist(["hooks", "import"]),
    at: moment.at,
  }),
  /** Where the agent works from now on. It goes before each prompt. */
  event("place_observed", {
    worktree: sealed,
    /** Where the agent was started, which is where it finds the conversation again. */
    directory: sealed,
    branch: v.nullable(freeText),
    /** Git's `user.email`. */
    person: v.nullable(freeText),
    /** The agent's configuration directory, and the transcript that it named. */
    home: v.nullable(sealed),
    transcript: v.nullable(sealed),
  }),
  /** The agent opened or left it. Neither is final, and either may never be heard. */
  event("session_opened", { reason: sealed, at: moment.at }),
  event("session_closed", { reason: sealed, at: moment.at }),
  event("prompt_submitted", {
    ...moment,
    /** Null where texts are not recorded. */
    text: v.nullable(freeText),
    /** The agent sent it to itself, when work in the background ended. */
    is_notification: flag,
    /** For a notification: the call whose work ended. */
    call_id: v.optional(sealed),
  }),
  event("call_began", {
    ...moment,
    call_id: sealed,
    tool: sealed,
    kind: v.picklist(["shell", "edit", "read", "other"]),
    command: v.optional(freeText),
    /** The files that an edit tool named, from the root of the worktree. */
    paths: v.optional(v.array(sealed)),
  }),
  event("call_ended", {
    ...moment,
    call_id: sealed,
    /** Null if it is not known, or the tool has none. */
    exit_code: v.nullable(count),
    duration_ms: v.nullable(count),
    /** The command goes on in the background. A second event of this type tells of its end. */
    is_running: v.optional(flag),
    /** The end of what a command that failed printed. */
    output_tail: v.optional(freeText),
  }),
  /** The agent cannot go on without a person. Whatever it does next ends the wait. */
  event("wait_began", { ...moment, reason: v.picklist(["permission", "answer"]) }),
  /** It ties the subagent's work, however late, to the turn that is going on. */
  event("subagent_began", moment),
  /** The conversation took a step of this Run. */
  event("run_linked", { run_id: sealed, at: moment.at }),
  event("turn_ended", {
    ...moment,
    status: v.picklist(["finished", "interrupted"]),
    reply: v.nullable(freeText),
  }),
  /** What differed between two looks at a worktree. Each candidate for an ambiguous one gets it, under one ID. */
  event("files_changed", {
    ...moment,
    id,
    worktree: sealed,
    /** The commit and the branch that were checked out at the second look. */
    head: v.nullable(sealed),
    branch: v.nullable(freeText),
    /** The time of the first look. */
    since: time,
    origin: changeOrigin,
    basis: v.nullable(changeBasis),
    call_id: v.nullable(sealed),
    /** For `ambiguous`: the turns that may have made them. */
    candidates: v.optional(v.array(v.strictObject({ conversation_id: sealed, turn: v.nullable(sealed) }))),
    files: v.array(fileChange),
  }),
  /** These were ambiguous only because a call was still open. Its end has been heard, so they are the agent's. */
  event("changes_confirmed", { ids: v.array(id), basis: changeBasis }),
  /** A commit, checkout, merge, rebase or reset. What it brought from existing commits is nobody's writing. */
  event("head_moved", {
    ...moment,
    id,
    worktree: sealed,
    from: v.nullable(sealed),
    to: v.nullable(sealed),
    /** The branch afterwards. */
    branch: v.nullable(freeText),
    by: changeOrigin,
    /** Whether it only added commits that were made between the two looks. */
    is_commit: flag,
  }),
  /** Part of what an undo is about to write. It counts once an `undo_began` of the same `turn` follows. */
  event("undo_planned", { turn: sealed, files: v.array(fileChange) }),
  /** `undo` begins a turn of its own, before it changes any file. It comes again when a killed one is finished. */
  event("undo_began", {
    turn: sealed,
    ...undoScope,
    worktree: sealed,
    head: v.nullable(sealed),
    branch: v.nullable(freeText),
    /** Those that get its `undo_ended`. */
    conversation_ids: v.array(sealed),
  }),
  /** `turn_id` is that of the undo's own turn, which may be in another conversation. */
  event("undo_ended", {
    turn_id: sealed,
    status: v.picklist(["done", "rolled_back"]),
    ...undoScope,
    file_count: count,
    first_files: v.array(sealed),
  }),
  /** Token counts, copied from the agent's transcripts. `cursors` has only those that moved. */
  event("usage_observed", {
    read_at: time,
    entries: v.array(replyUsage),
    cursors: v.array(transcriptCursor),
  }),
  /** How far `import` has taken in prompts, calls and replies. Hooks read a transcript only for its tokens. */
  event("transcript_imported", { cursor: transcriptCursor }),
  /** Something that was not recorded. */
  event("gap_noted", {
    ...moment,
    id: v.optional(id),
    reason: sealed,
    paths: v.optional(v.array(sealed)),
    detail: v.optional(freeText),
  }),
  ...REPAIR_EVENTS,
  ...CHECK_EVENTS,
]);

export type ConversationEvent = v.InferOutput<typeof conversationEvent>;
export type ConversationEventOf<Type extends ConversationEvent["type"]> = Extract<
  ConversationEvent,
  { type: Type }
>;
export type FileChange = v.InferOutput<typeof fileChange>;
export type FileVersion = v.InferOutput<typeof fileVersion>;
export type ReplyUsage = v.InferOutput<typeof replyUsage>;
export type TranscriptCursor = v.InferOutput<typeof transcriptCursor>;
