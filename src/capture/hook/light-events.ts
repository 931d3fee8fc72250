// The events that need no look at the worktree, no text and nothing from the journal. They are too many and too slight
// to make the agent wait for a lock and a sync, so they wait beside the journal for the next hook that appends.
import type { HookEvent } from "../../agents/hook-event.ts";
import type { ConversationEvent } from "../../conversation/events.ts";

/** Undefined if the event needs more. */
export function lightEvents(event: HookEvent, at: string): ConversationEvent[] | undefined {
  const moment = { turn: event.turn ?? null, subagent: event.subagent, at };
  switch (event.type) {
    case "call_began":
      return event.call.kind === "read" ? [] : undefined;
    case "call_ended": {
      const { tool, kind, id: call_id = `${tool}-${at}` } = event.call;
      if (kind !== "read") return undefined;
      return [
        { type: "call_began", ...moment, call_id, tool, kind },
        {
          type: "call_ended",
          ...moment,
          call_id,
          exit_code: null,
          duration_ms: event.result.durationMs ?? null,
        },
      ];
    }
    case "calls_settled":
      return event.calls.every(({ kind }) => kind === "read") ? [] : undefined;
    case "wait_began":
      return event.reason === "answer" ? [{ type: "wait_began", ...moment, reason: "answer" }] : undefined;
    case "subagent_began":
      return [{ type: "subagent_began", ...moment }];
    default:
      return undefined;
  }
}
