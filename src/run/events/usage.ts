// Token counts, copied into the journal because agents delete their transcripts. No text of a
// conversation is stored, nor anything derived from one.

import * as v from "valibot";
import { count, event, sealed, time } from "../../protocol/fields.ts";

/** No token is in two of these. */
const tokens = v.strictObject({
  input: count,
  output: count,
  cache_read: count,
  /** Written to a cache that lives five minutes, or for a time that the agent did not name. */
  cache_write_5m: count,
  cache_write_1h: count,
});

/** What one model used for one Action, beyond what earlier entries hold. Entries are only ever added up. */
const entry = v.strictObject({
  /** The time of the last reply that it counts. */
  at: time,
  action_id: sealed,
  model: sealed,
  tokens,
  /** The most tokens that any one of its replies was sent, since some models cost more past a threshold. */
  largest_prompt: v.optional(count),
  /** What the agent itself made of these tokens, at list prices. */
  list_cost_usd: v.optional(count),
  /**
   * The replies that it is the first to count, so that no Run counts them again: the first 12 hex digits
   * of the SHA-256 of each reply's ID, with spaces between. One string loads far faster than a list.
   */
  replies: sealed,
});

/** How far one transcript file has been read. */
const cursor = v.strictObject({
  /** Relative to the agent's home. */
  path: sealed,
  /** The byte at which the next read starts. */
  offset: count,
  /**
   * The last line that held a reply. If that reply is no longer there, the file was replaced. `counted` is
   * how much of it was counted from this file, since a later line may repeat it with higher figures.
   */
  last_reply: v.optional(v.strictObject({ offset: count, key: sealed, counted: v.optional(tokens) })),
  /** How many lines before `offset`, and since the Run's start, could not be read. */
  unreadable_lines: count,
});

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
    /** Only those that moved. */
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
