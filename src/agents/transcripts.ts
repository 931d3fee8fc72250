// Where an agent keeps its conversations, and how they are read and moved.
import { statSync } from "node:fs";
import * as v from "valibot";
import { isSystemError } from "../platform/system-error.ts";
import type { Tokens } from "../protocol/tokens.ts";

export interface Transcripts {
  /** Every copy that `home` holds of a conversation's own transcript. */
  find(home: string, id: string): string[];
  /** The transcripts of its subagents. Those last written before `since` may be left out. */
  findSubagents(home: string, id: string, since: number): string[];
  /**
   * The conversation's other transcripts that lie near `known` and were written since then. Unlike the two above, it
   * does not search the whole home.
   */
  findRelated(known: string[], id: string, since: number): string[];
  /** For one pass over the transcript at `path`. */
  reader(path: string): LineReader;
  /** The files that a conversation needs in `to`. Undefined if `from` lacks any. Changes nothing. */
  transplant(
    id: string,
    from: AgentPlace,
    to: AgentPlace,
    purpose: "resume" | "fork",
  ): Transplant[] | undefined;
  /** The conversations that may have begun in `place` since then. Only for an agent that picks their IDs itself. */
  recentConversations?(place: AgentPlace, since: number): string[];
}

/** An agent's configuration directory and the directory that it works in, as real, absolute paths. */
export interface AgentPlace {
  home: string;
  workDir: string;
}

/** A file to copy, so that the agent finds the conversation in its new place. */
export interface Transplant {
  source: string;
  target: string;
  /** Copies that `target` makes needless. */
  superseded: string[];
}

/** Undefined for a line of no interest. Throws a ValiError for a reply that is not in the known form. */
export type LineReader = (line: Record<string, unknown>) => TranscriptItem | undefined;

export type TranscriptItem = ModelReply | TurnStart;

/** One answer of a model. Several lines may give the same one, with counts that only grow. */
export interface ModelReply {
  kind: "reply";
  id: string;
  at: number;
  model: string;
  tokens: Tokens;
  /** A fork copied it from its parent. */
  isCopy?: boolean;
}

/** Work begins: on a person's `prompt`, or on a `task` such as a notification or a subagent's brief. */
export interface TurnStart {
  kind: "prompt" | "task";
  at: number;
  /** The ID that the agent's hooks give the turn. Without one, the turn before goes on. */
  turn?: string;
  directory?: string;
  /** A fork seems to have copied it from its parent. */
  isCopy?: boolean;
}

/** Conversation IDs become parts of paths. */
export const isConversationId = (id: string): boolean => /^[\w-]{1,128}$/.test(id);

export const lineTime = v.pipe(v.string(), v.transform(Date.parse), v.number());

export function wasWrittenSince(path: string, time: number): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.mtimeMs >= time;
}

/** Undefined on a system error. An agent's files may vanish, or be another user's. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}
