// The little that a hook must know of a conversation. It is kept in the projection, so that no hook folds the journal.
import * as v from "valibot";
import { clip } from "../protocol/text.ts";
import { checkProgress, checksAfter, NO_CHECKS } from "./check-progress.ts";
import type { ConversationEvent } from "./events.ts";
import { NOTHING_READ, progressAfter, usageProgress } from "./usage.ts";

/** Calls whose end is never heard would otherwise pile up. */
const MAX_CALLS = 48;
const MAX_UNDONE_FILES = 5;
const MAX_NAME_BYTES = 120;

const unendedCall = v.object({
  id: v.string(),
  isShell: v.boolean(),
  isBackground: v.boolean(),
  worktree: v.nullable(v.string()),
  beganAt: v.number(),
});

export const conversationProgress = v.object({
  hasBegun: v.boolean(),
  /** `import` began it, so its checks are pinned by the first hook that is heard. */
  awaitsChecks: v.boolean(),
  /** Of the latest `place_observed`. */
  worktree: v.nullable(v.string()),
  /** The latest that a person began. */
  turn: v.nullable(v.object({ key: v.nullable(v.string()), isOpen: v.boolean(), beganAt: v.number() })),
  /** Oldest first. */
  calls: v.array(unendedCall),
  /** The call that ended last, which tells a hook that fired twice where calls have no IDs. */
  lastEnded: v.nullable(v.object({ id: v.string(), at: v.number() })),
  /** The Run that it last took a step in. */
  runId: v.nullable(v.string()),
  /** What `undo` has changed since the last prompt, which the agent is still to be told. */
  undone: v.nullable(v.object({ files: v.array(v.string()), hasMore: v.boolean() })),
  usage: usageProgress,
  checks: checkProgress,
});

export type ConversationProgress = v.InferOutput<typeof conversationProgress>;
export type UnendedCall = v.InferOutput<typeof unendedCall>;

export const NOT_BEGUN: ConversationProgress = {
  hasBegun: false,
  awaitsChecks: false,
  worktree: null,
  turn: null,
  calls: [],
  lastEnded: null,
  runId: null,
  undone: null,
  usage: NOTHING_READ,
  checks: NO_CHECKS,
};

export const advanceProgress = (
  progress: ConversationProgress,
  { at, events }: { at: string; events: readonly ConversationEvent[] },
): ConversationProgress =>
  events.reduce(
    (before, event) => ({
      ...after(before, event, Date.parse(("at" in event && event.at) || at)),
      checks: checksAfter(before.checks, event, before.turn?.key),
    }),
    progress,
  );

function after(progress: ConversationProgress, event: ConversationEvent, at: number): ConversationProgress {
  const { worktree, turn, calls } = progress;
  switch (event.type) {
    case "conversation_began":
      return { ...progress, hasBegun: true, awaitsChecks: event.origin === "import" };
    case "checks_pinned":
      return { ...progress, awaitsChecks: false };
    case "place_observed":
      return { ...progress, worktree: event.worktree };
    case "prompt_submitted":
      // An import may add turns that are older than the latest.
      if (event.is_notification || at < (turn?.beganAt ?? 0)) return progress;
      return { ...progress, turn: { key: event.turn, isOpen: true, beganAt: at }, undone: null };
    case "turn_ended":
    case "session_closed":
      return turn && at >= turn.beganAt ? { ...progress, turn: { ...turn, isOpen: false } } : progress;
    case "agent_sent_back":
      return { ...progress, turn: turn && { ...turn, isOpen: true } };
    case "call_began": {
      const { call_id: id, kind } = event;
      if (kind === "read" || calls.some((call) => call.id === id)) return progress;
      const call = { id, isShell: kind === "shell", isBackground: false, worktree, beganAt: at };
      return { ...progress, calls: [...calls, call].slice(-MAX_CALLS) };
    }
    case "call_ended":
      return {
        ...progress,
        lastEnded: { id: event.call_id, at },
        calls: calls.flatMap((call) => {
          if (call.id !== event.call_id) return call;
          return event.is_running ? { ...call, isBackground: true } : [];
        }),
      };
    case "run_linked":
      return { ...progress, runId: event.run_id };
    case "undo_ended": {
      const { file_count, first_files } = event;
      if (file_count === 0) return progress;
      const names = first_files.map((path) => clip(path, MAX_NAME_BYTES));
      const files = [...new Set([...(progress.undone?.files ?? []), ...names])];
      const hasMore =
        progress.undone?.hasMore || file_count > names.length || files.length > MAX_UNDONE_FILES;
      return { ...progress, undone: { files: files.slice(0, MAX_UNDONE_FILES), hasMore } };
    }
    case "usage_observed":
      return { ...progress, usage: progressAfter(progress.usage, event) };
    default:
      return progress;
  }
}
