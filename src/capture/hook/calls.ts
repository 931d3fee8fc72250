// What is recorded of a tool's call, and which look at the worktree goes with it.
import type { ToolCall, ToolResult } from "../../agents/hook-event.ts";
import type { Moment } from "../../changes/moment.ts";
import type { ConversationEvent } from "../../conversation/events.ts";
import { fromRoot, physical } from "../../platform/files.ts";
import { callIdOf, isRepeatedEnd, unendedCallOf } from "./ids.ts";
import type { Visit } from "./visit.ts";

/** What to append, with its texts as the agent gave them, and the moments to tell the worktree's observer. */
export interface HookEntry {
  events: ConversationEvent[];
  looks: Moment[];
}

export const actorOf = ({ event, moment: { turn, subagent } }: Visit) => ({
  conversationId: event.conversationId,
  turn,
  subagent,
});

function callBegan(visit: Visit, { tool, kind, command }: ToolCall, id: string): ConversationEvent {
  const { moment, files, location } = visit;
  const paths = files && Array.from(files.keys(), (path) => fromRoot(location.root, physical(path)));
  return {
    type: "call_began",
    ...moment,
    call_id: id,
    tool,
    kind,
    command,
    paths: paths?.filter((path) => !path.startsWith("../") && path.length <= 1024),
  };
}

function callEnded(visit: Visit, id: string, result: ToolResult): ConversationEvent {
  const { exitCode = null, durationMs = null, isRunning, output } = result;
  return {
    type: "call_ended",
    ...visit.moment,
    call_id: id,
    exit_code: exitCode,
    duration_ms: durationMs,
    is_running: isRunning,
    output_tail: exitCode ? output || undefined : undefined,
  };
}

export function beginCall(visit: Visit, call: ToolCall): HookEntry {
  const callId = callIdOf(call, visit.progress, visit.moment.at);
  const files = visit.files && [...visit.files.keys()];
  return {
    events: [callBegan(visit, call, callId)],
    looks: [{ type: "call_began", actor: actorOf(visit), callId, files, command: call.command }],
  };
}

export async function endCall(visit: Visit, call: ToolCall, told: ToolResult): Promise<HookEntry> {
  const known = unendedCallOf(visit.progress.calls, call);
  if (!known && isRepeatedEnd(call, visit.progress, visit.moment.at)) return { events: [], looks: [] };
  const callId = known?.id ?? callIdOf(call, visit.progress, visit.moment.at);
  const result = {
    ...told,
    ...(call.kind === "shell" && (await resultsFromTranscript(visit, [callId])).get(callId)),
  };
  const { durationMs, endedAt = performance.timeOrigin } = result;
  const startedAt = durationMs === undefined ? undefined : endedAt - durationMs;
  const ending = { actor: actorOf(visit), callId, startedAt };
  const look: Moment = result.isRunning
    ? { type: "call_backgrounded", ...ending }
    : {
        type: "call_ended",
        ...ending,
        files: visit.files && [...visit.files.keys()],
        reportedBefore: (path, now) => result.contentBefore?.(visit.files?.get(path) ?? path, now),
      };
  // Recording may have begun, or the agent may have come here, while the call ran.
  const began = known ? [] : [callBegan(visit, call, callId)];
  return { events: [...began, callEnded(visit, callId, result)], looks: [look] };
}

/** Ends a call that did nothing itself, if it is still open: it was refused, or another took its place. */
export function dropCall(visit: Visit, id: string | undefined, files?: string[]): HookEntry {
  const call = visit.progress.calls.find((each) => each.id === id && !each.isBackground);
  if (!call) return { events: [], looks: [] };
  const nothingDone = {
    startedAt: Date.now(),
    files,
    reportedBefore: (_: string, now: Buffer | null) => now,
  };
  return {
    events: [callEnded(visit, call.id, {})],
    looks: [{ type: "call_ended", actor: actorOf(visit), callId: call.id, ...nothingDone }],
  };
}

export function endBackgroundCall(visit: Visit, id: string, exitCode: number | null): HookEntry {
  const call = visit.progress.calls.find((each) => each.id === id);
  const durationMs = call && Math.max(Date.parse(visit.moment.at) - call.beganAt, 0);
  return {
    events:
      call || exitCode !== null
        ? [callEnded(visit, id, { exitCode: exitCode ?? undefined, durationMs })]
        : [],
    looks: call ? [{ type: "call_ended", actor: actorOf(visit), callId: id }] : [],
  };
}

/** The ends of commands that fired no hook, as when the model did not wait for one. When they ended is not known. */
export async function untoldEnds(visit: Visit): Promise<ConversationEvent[]> {
  const ids = visit.progress.calls.filter(({ isShell }) => isShell).map(({ id }) => id);
  const results = await resultsFromTranscript(visit, ids);
  return Array.from(results, ([id, result]) => callEnded(visit, id, result));
}

async function resultsFromTranscript(
  { agent, event }: Visit,
  ids: string[],
): Promise<Map<string, ToolResult>> {
  if (!event.transcript || ids.length === 0) return new Map();
  return (await agent.hooks.commandResults?.(event.transcript, ids)) ?? new Map();
}
