// What the journals of Runs and of conversations both store about tokens, and about reading transcripts.
import * as v from "valibot";
import { count, flag, sealed, time } from "./fields.ts";

/** The kinds do not overlap: each token is counted in exactly one. */
const tokens = v.strictObject({
  input: count,
  output: count,
  cache_read: count,
  /** Written to a cache that lives five minutes, or for a time that the agent did not name. */
  cache_write_5m: count,
  cache_write_1h: count,
});

/** What one model used in one or more replies. */
export const entryFields = {
  /** The time of the last reply that it counts. */
  at: time,
  model: sealed,
  tokens,
  /** The most tokens that any one of its replies was sent, since some models cost more past a threshold. */
  largest_prompt: v.optional(count),
  /** What else bears on the price, such as `speed=fast`, or a usage field that slipway does not know. */
  terms: v.optional(v.array(sealed)),
  /** How many web searches the provider ran, which it charges for. */
  web_searches: v.optional(count),
  /** The cost that the agent itself reported for these tokens, at list prices. */
  list_cost_usd: v.optional(count),
  /**
   * The replies that it counts, so that nothing counts them again: the first 12 hex digits of the SHA-256
   * of each reply's ID, with spaces between. One string loads far faster than a list.
   */
  replies: sealed,
};

/** What one model used in all the replies of a transcript, whoever counts them. */
const modelSum = v.strictObject({
  model: sealed,
  tokens,
  /** The time of the last reply. */
  at: time,
  /** The first reply whose final counts were never written. */
  unfinished: v.optional(v.strictObject({ key: sealed, at: time })),
});

/** What an agent says that a whole conversation has used, subagents included. */
const statedTotal = v.strictObject({
  models: v.array(v.strictObject({ model: sealed, tokens })),
  list_cost_usd: v.optional(count),
  /** The file's `sums` at the line that says it. Absent while no reply has followed. */
  sums: v.optional(v.array(modelSum)),
});

/** How far one transcript file has been read. */
export const cursorFields = {
  /** In a Run, relative to the agent's home. In a conversation, absolute. */
  path: sealed,
  /** The byte at which the next read starts. */
  offset: count,
  /**
   * The last line that held a reply. If that reply is no longer there, the file was replaced. `counted` is
   * how much of it was counted from this file, since a later line may repeat it with higher figures.
   */
  last_reply: v.optional(v.strictObject({ offset: count, key: sealed, counted: v.optional(tokens) })),
  /** How many lines before `offset` could not be read. A Run leaves out those before its start. */
  unreadable_lines: count,
  /** What lines before `offset` said that later ones rely on, such as the model. */
  context: v.optional(v.array(v.strictObject({ name: sealed, value: sealed }))),
  /** The totals of the replies before `offset`, by model. Absent if an earlier release began reading the file. */
  sums: v.optional(v.array(modelSum)),
  /** Some of the replies in `sums` were copied from the conversation that this one was forked from. */
  has_copies: v.optional(flag),
  /** The last total that the agent stated before `offset`. */
  stated: v.optional(statedTotal),
  /** The size of a compressed file that was read to its end. Offsets refer to its uncompressed content. */
  compressed_size: v.optional(count),
};

export type Bookmark = Omit<v.InferOutput<v.StrictObjectSchema<typeof cursorFields, undefined>>, "path">;
export type ModelSum = v.InferOutput<typeof modelSum>;
