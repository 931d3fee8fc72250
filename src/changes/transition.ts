// What a moment does to a worktree's open calls, and which look it needs. No I/O.
import type { ByteString } from "../git/file-names.ts";
import { distinctTurns, type Interval, isExpired, isMergingCommand, openCall } from "./calls.ts";
import { pathOf } from "./findings.ts";
import type { Moment } from "./moment.ts";
import type { Actor, MissedMoment, OpenCall, State } from "./state.ts";

const RECENT_MOMENTS = 64;

export interface Transition {
  look: "worktree" | "files" | "none";
  /** The time up to this moment. */
  interval: Interval;
  opened?: OpenCall;
  closed: OpenCall[];
}

/** False if it was told before. */
export function noteOnce(state: State, ...key: unknown[]): boolean {
  const text = JSON.stringify(key);
  if (state.recent.includes(text)) return false;
  state.recent = [...state.recent.slice(1 - RECENT_MOMENTS), text];
  return true;
}

/** Updates the calls' statuses. `finishTransition` opens and closes them, after the look. */
export function beginTransition(
  state: State,
  moment: Moment,
  actor: Actor,
  paths: ByteString[],
  now: number,
): Transition {
  const own = state.calls.filter(
    (call) => call.conversationId === actor.conversationId && call.kind !== "undo",
  );
  const known = "callId" in moment ? own.find((call) => call.callId === moment.callId) : undefined;
  const interval: Interval = { calls: [...state.calls], missed: state.missed, witness: actor };
  const transition: Transition = { look: "worktree", interval, closed: [] };
  const nothing: Transition = { ...transition, look: "none" };
  const isEdit = "files" in moment && moment.files !== undefined;
  const details: Partial<OpenCall> = { kind: isEdit ? "edit" : "command", paths };
  if (isEdit) transition.look = "files";
  const giveUpOn = (calls: OpenCall[]) => {
    for (const call of calls) call.status = "unheard";
    transition.closed.push(...calls);
  };

  switch (moment.type) {
    case "prompt":
      if (actor.turn === null || noteOnce(state, "prompt", actor.conversationId, actor.turn))
        giveUpOn(
          own.filter(
            (call) => call.status !== "background" && (actor.turn === null || call.turn !== actor.turn),
          ),
        );
      break;
    case "call_began":
      if (known || state.recent.includes(JSON.stringify(["ended", actor.conversationId, moment.callId])))
        return nothing;
      transition.opened = openCall(actor, moment.callId, now, {
        ...details,
        isMerge: isMergingCommand(moment.command ?? ""),
      });
      break;
    case "permission_asked":
      for (const call of known ? [known] : own) {
        if (call.status === "running" && call.subagent === actor.subagent) call.status = "waiting";
      }
      return nothing;
    case "call_ended":
    case "call_backgrounded": {
      const isNew = noteOnce(
        state,
        moment.type === "call_ended" ? "ended" : "backgrounded",
        actor.conversationId,
        moment.callId,
      );
      if (!isNew && (!known || moment.type === "call_backgrounded")) return nothing;
      const call = known ?? openCall(actor, moment.callId, now, { ...details, status: "unheard" });
      if (!known) interval.calls.push(call);
      interval.ending = call;
      interval.startedAt = moment.startedAt;
      transition.closed.push(call);
      if (moment.type === "call_backgrounded")
        transition.opened = { ...call, status: "background", unconfirmed: [] };
      break;
    }
    case "turn_ended":
      // A subagent works on after the turn. So may a command, but its end will not be heard.
      for (const call of own) {
        if (call.subagent === actor.subagent && call.status !== "background") call.status = "unheard";
      }
      break;
    case "conversation_closed":
      giveUpOn(own);
      // Agents allow this hook little time, and with no open call there is nothing of theirs to find.
      if (own.length === 0 && state.missed.length === 0 && state.edits.length === 0) return nothing;
      break;
    case "undo_began":
      // `undo` has just looked, and has checked each planned file again since.
      transition.look = "none";
      transition.closed.push(...state.calls.filter(({ kind }) => kind === "undo"));
      transition.opened = openCall(actor, `undo ${actor.turn}`, now, {
        kind: "undo",
        paths: moment.planned.map(pathOf),
        planned: moment.planned.map(({ after }) => after?.sha256 ?? null),
      });
      break;
    case "undo_ended":
      transition.closed.push(...state.calls.filter(({ kind }) => kind === "undo"));
      break;
    case "inspection":
      break;
    default:
      moment satisfies never;
  }
  if (transition.look === "worktree")
    giveUpOn(state.calls.filter((call) => call !== interval.ending && isExpired(call, now)));
  return transition;
}

/** Without its look, a moment leaves the changes up to the next look ambiguous. */
export function finishTransition(
  state: State,
  { look, opened, closed }: Transition,
  hasLooked: boolean,
): void {
  const boundaries = [...closed, ...(opened ? [opened] : [])].filter(({ kind }) => kind !== "undo");
  if (!hasLooked) state.missed = distinctTurns([...state.missed, ...boundaries]);
  else if (look === "worktree") state.missed = [];
  state.calls = state.calls.filter((call) => !closed.includes(call) || (call.kind === "undo" && !hasLooked));
  if (opened) state.calls.push(opened);
}

/** Takes in the note of a hook that could not have the lock. */
export function applyMissedMoment(state: State, { hasEnded, ...owner }: MissedMoment, now: number): void {
  state.missed = distinctTurns([...state.missed, owner]);
  if (owner.callId === undefined) return;
  state.calls = state.calls.filter(
    (call) => call.conversationId !== owner.conversationId || call.callId !== owner.callId,
  );
  if (!hasEnded) state.calls.push(openCall(owner, owner.callId, now, { status: "unheard" }));
}
