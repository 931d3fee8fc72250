// Every Action and interruption in order.
import type { Outcome } from "../protocol/outcome.ts";
import type { ActionKind } from "../protocol/vocabulary.ts";
import type { Run, Step } from "../run/run.ts";
import type { Tone } from "./document.ts";
import { describeEvent } from "./event-words.ts";
import type { Records } from "./subject.ts";

export type ActionStatus = Outcome["status"] | "skipped" | "interrupted" | "open";

export interface ActionEntry {
  type: "action";
  at: string;
  action_id: string;
  /** Counted from 1. */
  number: number;
  kind: ActionKind;
  status: ActionStatus;
  /** When it got an Outcome, or was skipped or cut short. */
  ended_at: string | null;
  /** The rest is the agent's word. */
  brief: string | null;
  summary: string | null;
  result: string | null;
  observations: string[];
}

export interface EventEntry {
  /** The event's own. */
  type: string;
  at: string;
  /** When a check's command ran; null for all else. */
  ran: { started_at: string; duration_ms: number } | null;
  /** The latest Action at the time. */
  action_id: string | null;
  /** Of the journal. */
  line: number;
  summary: string;
  tone: Tone | null;
}

export type TimelineEntry = ActionEntry | EventEntry;

export const isAction = (entry: TimelineEntry): entry is ActionEntry => entry.type === "action";

/** How a report refers to an Action, such as `#2 implement`. */
export const actionName = ({ number, kind }: Pick<ActionEntry, "number" | "kind">): string =>
  `#${number} ${kind}`;

export function timelineOf(run: Run, records: Records): TimelineEntry[] {
  const entries: TimelineEntry[] = [];
  let latest: ActionEntry | undefined;
  for (const [index, { at, events }] of records.entries()) {
    for (const event of events) {
      const step = event.type === "action_issued" && run.steps.get(event.action_id);
      if (step) {
        latest = actionEntry(step);
        entries.push(latest);
      } else if (latest && ["outcome_submitted", "action_skipped", "action_voided"].includes(event.type)) {
        latest.ended_at ??= at;
      }
      const { summary, tone = null } = describeEvent(event, run) ?? {};
      if (summary)
        entries.push({
          type: event.type,
          at,
          ran:
            event.type === "check_ran"
              ? { started_at: event.started_at, duration_ms: event.duration_ms }
              : null,
          action_id: latest?.action_id ?? null,
          line: index + 1,
          summary,
          tone,
        });
    }
  }
  return entries;
}

function actionEntry({ id, index, kind, issuedAt, task, outcome, skipped, voided }: Step): ActionEntry {
  return {
    type: "action",
    at: issuedAt,
    action_id: id,
    number: index + 1,
    kind,
    status: skipped ? "skipped" : (outcome?.status ?? (voided ? "interrupted" : "open")),
    ended_at: null,
    brief: task?.brief ?? null,
    summary: outcome?.summary ?? null,
    result: (outcome?.implementation ?? outcome?.review)?.result ?? null,
    observations: outcome?.observations ?? [],
  };
}
