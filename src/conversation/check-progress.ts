// What a hook must know of checks, to witness one and to keep the gate.
import * as v from "valibot";
import { checkedTree, checkResult } from "./checks.ts";
import type { ConversationEvent } from "./events.ts";

/** Checks whose end is never heard would otherwise pile up. */
const MAX_RUNNING = 8;

export const checkProgress = v.object({
  pinned: v.array(v.object({ name: v.string(), argv: v.array(v.string()), isRequired: v.boolean() })),
  running: v.array(v.object({ callId: v.string(), names: v.array(v.string()), tree: checkedTree })),
  /** One for each check that has run. */
  latest: v.array(v.object(checkResult)),
  /** These two are about the latest turn. */
  hasChangedFiles: v.boolean(),
  timesSentBack: v.number(),
});

export type CheckProgress = v.InferOutput<typeof checkProgress>;

export const NO_CHECKS: CheckProgress = {
  pinned: [],
  running: [],
  latest: [],
  hasChangedFiles: false,
  timesSentBack: 0,
};

/** `turn` is the key of the latest turn before `event`. */
export function checksAfter(
  before: CheckProgress,
  event: ConversationEvent,
  turn: string | null | undefined,
): CheckProgress {
  if (before.pinned.length === 0) {
    if (event.type !== "checks_pinned") return before;
    const required = event.required_checks;
    return {
      ...before,
      pinned: event.checks.map((check) => ({ ...check, isRequired: required.includes(check.name) })),
    };
  }
  switch (event.type) {
    case "prompt_submitted":
      return event.is_notification || event.turn === turn
        ? before
        : { ...before, hasChangedFiles: false, timesSentBack: 0 };
    case "files_changed":
      return event.origin === "outside" ? before : { ...before, hasChangedFiles: true };
    case "check_began": {
      const { call_id: callId, names, tree } = event;
      const others = before.running.filter((each) => each.callId !== callId);
      return { ...before, running: [...others, { callId, names, tree }].slice(-MAX_RUNNING) };
    }
    case "check_witnessed": {
      const { name, exit_code, tree_before, tree_after } = event;
      return {
        ...before,
        running: before.running.filter(({ callId }) => callId !== event.call_id),
        latest: [
          ...before.latest.filter((each) => each.name !== name),
          { name, exit_code, tree_before, tree_after },
        ],
      };
    }
    case "agent_sent_back":
      return { ...before, timesSentBack: before.timesSentBack + 1 };
    default:
      return before;
  }
}
