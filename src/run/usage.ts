// What a Run's journal says has been read and counted so far.

import { refusalsOf } from "../protocol/errors.ts";
import { inspectRun } from "../protocol/next.ts";
import { replyKey, TOKEN_KINDS, type Tokens } from "../protocol/tokens.ts";
import type { Cursor, TrackedConversation } from "./events/usage.ts";
import type { EventOf, RunEvent } from "./events.ts";
import { conversationKey } from "./generations.ts";
import type { Run, Step } from "./run.ts";

export const isSameConversation = (
  a: TrackedConversation | undefined,
  b: TrackedConversation | undefined,
): boolean => a?.id === b?.id && a?.agent === b?.agent && a?.home === b?.home;

export function distinct(conversations: TrackedConversation[]): TrackedConversation[] {
  const byIdentity = new Map(conversations.map((each) => [conversationKey(each), each]));
  return [...byIdentity.values()];
}

export const conversationsOf = (run: Run): TrackedConversation[] => [...run.conversations.values()];

export const usageObserved = (run: Run): EventOf<"usage_observed">[] =>
  run.usage.filter((event) => event.type === "usage_observed");

/** How far each of the conversation's transcript files has been read, by the file's path. */
export function cursorsOf(run: Run, conversation: TrackedConversation): Map<string, Cursor> {
  const cursors = usageObserved(run)
    .filter((event) => isSameConversation(event.conversation, conversation))
    .flatMap((event) => event.cursors);
  return new Map(cursors.map((cursor) => [cursor.path, cursor]));
}

/** For each usage entry of the Run, the keys of the replies that it counted, separated by spaces. */
export const storedRepliesOf = (run: Run): string[] =>
  run.usage.flatMap((event) => {
    if (event.type === "usage_observed") return event.entries.map((entry) => entry.replies);
    return event.type === "usage_reported" ? event.entry.replies : [];
  });

/** The replies that these Runs have counted. */
export class CountedReplies {
  /** Searching the stored strings is faster than building a set of their keys, up to this many lookups. */
  static readonly #SEARCHES = 100;
  readonly #stored: string[];
  readonly #added = new Set<string>();
  #searches = 0;

  constructor(runs: Run[]) {
    this.#stored = runs.flatMap(storedRepliesOf);
  }

  /** Adds `key`, and returns whether it was new. */
  claim(key: string): boolean {
    if (++this.#searches === CountedReplies.#SEARCHES)
      for (const keys of this.#stored.splice(0)) for (const each of keys.split(" ")) this.#added.add(each);
    if (this.#added.has(key) || this.#stored.some((keys) => keys.includes(key))) return false;
    this.#added.add(key);
    return true;
  }
}

const { failure } = refusalsOf<"usage_conflict">();

/** Counts that someone gives slipway, for an agent whose transcripts it cannot read. */
export interface UsageClaim {
  agent: string;
  model: string;
  tokens: Tokens;
  listCostUsd: number | undefined;
  /** An idempotency key chosen by the sender: a second claim with the same one is a retry. */
  id: string | undefined;
}

export function decideReportUsage(run: Run, step: Step, claim: UsageClaim, at: string): RunEvent[] {
  const { agent, model, tokens, listCostUsd, id } = claim;
  const replies = id === undefined ? "" : replyKey(id);
  const earlier = run.usage
    .filter((event) => event.type === "usage_reported")
    .find((event) => id !== undefined && event.entry.replies === replies && event.agent === agent)?.entry;
  if (!earlier) {
    const entry = { at, action_id: step.id, model, tokens, list_cost_usd: listCostUsd, replies };
    return [{ type: "usage_reported", agent, entry }];
  }
  const hasSameCounts = TOKEN_KINDS.every((kind) => earlier.tokens[kind] === tokens[kind]);
  if (hasSameCounts && earlier.model === model && earlier.list_cost_usd === listCostUsd) return [];
  throw failure(
    "usage_conflict",
    `Run ${run.id} already has other figures under that --id.`,
    inspectRun(run.id),
  );
}
