// Token counts, copied into the journal because agents delete their transcripts. No text of a
// conversation is stored, nor anything derived from one.

import * as v from "valibot";
import { event, sealed } from "../../protocol/fields.ts";
import { cursorFields, entryFields } from "../../protocol/usage-fields.ts";

/** What one model used for one Action, beyond what earlier entries hold. Entries are only ever added up. */
const entry = v.strictObject({ ...entryFields, action_id: sealed });

const cursor = v.strictObject(cursorFields);

const conversation = v.strictObject({
  /** `claude` or `codex`. */
  agent: sealed,
  /** The agent's own ID for it. */
  id: sealed,
  /** The agent's configuration directory, which holds the transcript. */
  home: sealed,
});

export const USAGE_EVENTS = [
  /** slipway read these counts from an agent's own records. */
  event("usage_observed", {
    /** The slipway command that read them, such as `done` or `usage sync`. */
    command: sealed,
    conversation,
    entries: v.array(entry),
    /** How far each transcript file has been read. Only the cursors that advanced are listed. */
    cursors: v.array(cursor),
  }),
  /** Someone gave these counts to `usage record`. */
  event("usage_reported", { agent: sealed, entry }),
  /** Usage was to be read and could not be. `conversation` is absent when no agent named one. */
  event("usage_unobserved", {
    conversation: v.optional(conversation),
    reason: v.picklist(["no_conversation", "transcript_missing", "transcript_unreadable"]),
  }),
] as const;

export type StoredEntry = v.InferOutput<typeof entry>;
export type Cursor = v.InferOutput<typeof cursor>;
export type TrackedConversation = v.InferOutput<typeof conversation>;
