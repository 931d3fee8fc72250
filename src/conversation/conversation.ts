// The state of a conversation: what its events add up to.
import { sha256Hex } from "../platform/sha256.ts";
import type { ConversationEvent, ConversationEventOf, TranscriptCursor } from "./events.ts";
import type { EndedUndo, UndoRecord } from "./undos.ts";
import type { ConversationUsage } from "./usage.ts";

export interface Conversation {
  /** The agent's own. */
  id: string;
  agent: string;
  origin: "hooks" | "import";
  startedAt: string;
  updatedAt: string;
  /** The latest that was seen. */
  place: Place | undefined;
  /** False once the agent has left it, until it is heard again. */
  isOpen: boolean;
  waiting: { reason: "permission" | "answer"; since: string } | undefined;
  /** The IDs of the Runs whose steps it took. */
  runs: Set<string>;
  /** Oldest first. */
  turns: Turn[];
  /** By the agent's ID. A notification has an ID of its own, which leads to the turn that it serves. */
  turnsByKey: ReadonlyMap<string, Turn>;
  usage: ConversationUsage;
  /** How far `import` has read each transcript, by its path. */
  imported: Map<string, TranscriptCursor>;
  /** Those that took back changes of its turns, oldest first. */
  undos: EndedUndo[];
  /** Every change and gap, oldest first. Each turn lists its own again. */
  changes: Changes[];
  gaps: Gap[];
  pinnedChecks: ConversationEventOf<"checks_pinned"> | undefined;
  /** Oldest first. */
  checkRuns: Timed<"check_witnessed">[];
}

export type Place = Omit<ConversationEventOf<"place_observed">, "type">;

/** A prompt and the work that follows from it. */
export interface Turn {
  id: string;
  /** The agent's own ID for it. */
  key: string;
  status: "open" | "finished" | "interrupted";
  startedAt: string;
  endedAt: string | null;
  place: Place | undefined;
  /** The one that began it, then any typed meanwhile. Empty where texts are not recorded. */
  prompts: string[];
  reply: string | null;
  /** By the agent's ID for each, in the order begun. */
  calls: Map<string, Call>;
  changes: Changes[];
  headMoves: Timed<"head_moved">[];
  gaps: Gap[];
  /** Only for a turn that `undo` took, and not the agent. */
  undo?: UndoRecord;
}

export interface Call {
  began: Timed<"call_began">;
  /** Undefined while it runs, and for ever if its end was never heard, as after Escape. */
  ended: Timed<"call_ended"> | undefined;
}

/** An event with its time filled in. */
export type Timed<Type extends ConversationEvent["type"]> = ConversationEventOf<Type> & { at: string };

export type Changes = Timed<"files_changed"> & { turnId: string | null };
export type Gap = Timed<"gap_noted"> & { turnId: string | null };

/** The same from a hook and from a transcript, in every clone. */
export const turnIdOf = (conversationId: string, key: string): string =>
  sha256Hex(`${conversationId}\n${key}`).slice(0, 16);
