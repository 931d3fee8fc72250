// What each kind of event adds to its conversation, and when the worktree is looked at.
import { resolve } from "node:path";
import type { ConversationEvent } from "../../conversation/events.ts";
import {
  actorOf,
  beginCall,
  dropCall,
  endBackgroundCall,
  endCall,
  type HookEntry,
  untoldEnds,
} from "./calls.ts";
import { lightEvents } from "./light-events.ts";
import type { Visit } from "./visit.ts";

export async function entryFor(visit: Visit): Promise<HookEntry> {
  const { event, moment, progress } = visit;
  const light = lightEvents(event, moment.at);
  if (light) return { events: light, looks: [] };
  const actor = actorOf(visit);

  switch (event.type) {
    case "session_opened":
      return { events: [{ type: event.type, reason: event.reason, at: moment.at }], looks: [] };
    case "session_closed":
      return {
        events: [...(await leftBehind(visit)), { type: event.type, reason: event.reason, at: moment.at }],
        looks: [{ type: "conversation_closed", actor }],
      };
    case "prompt": {
      const prompt = { ...moment, text: event.text, is_notification: false };
      return {
        events: [...(await leftBehind(visit)), { type: "prompt_submitted", ...prompt }],
        looks: [{ type: "prompt", actor }],
      };
    }
    case "notification": {
      // Its text is the output of a tool or a subagent, which is not stored.
      const notice = { ...moment, text: null, is_notification: true, call_id: event.ended[0]?.callId };
      return joined([
        { events: [{ type: "prompt_submitted", ...notice }], looks: [] },
        ...event.ended.map(({ callId, exitCode }) => endBackgroundCall(visit, callId, exitCode)),
      ]);
    }
    case "call_began":
      return joined([dropCall(visit, event.replaces), beginCall(visit, event.call)]);
    case "call_ended":
      return endCall(visit, event.call, event.result);
    case "calls_settled": {
      const absolute = (file: string) => resolve(event.directory ?? ".", file);
      return joined(event.calls.map(({ id, files }) => dropCall(visit, id, files?.map(absolute))));
    }
    case "wait_began":
      return {
        events: [{ type: event.type, ...moment, reason: event.reason }],
        looks: [{ type: "permission_asked", actor }],
      };
    case "subagent_began":
      return { events: [], looks: [] };
    case "subagent_ended":
      return {
        events: await leftBehind(visit, event.subagentTranscript),
        looks: [{ type: "turn_ended", actor }],
      };
    case "turn_ended": {
      const reply =
        event.reply ?? (event.transcript && (await visit.agent.hooks.lastReply?.(event.transcript)));
      const ended = { type: event.type, ...moment, status: event.status, reply: reply ?? null };
      // A command that was killed in the background sends no notification.
      const over = event.isIdle ? progress.calls.filter(({ isBackground }) => isBackground) : [];
      return joined([
        ...over.map(({ id }) => endBackgroundCall(visit, id, null)),
        {
          events: [...(await leftBehind(visit)), ...(event.subagent ? [] : [ended])],
          looks: [{ type: "turn_ended", actor }],
        },
      ]);
    }
  }
}

function joined(entries: HookEntry[]): HookEntry {
  return { events: entries.flatMap(({ events }) => events), looks: entries.flatMap(({ looks }) => looks) };
}

/** What only the agent's transcripts tell: tokens, and the ends of some commands. */
async function leftBehind(visit: Visit, subagentTranscript?: string): Promise<ConversationEvent[]> {
  const { agent, event, location, progress } = visit;
  const { gainedUsage } = await import("../../query/gained-usage.ts");
  const transcripts = [event.transcript, subagentTranscript].filter((path) => path !== undefined);
  const repository = { worktree_root: location.root, git_common_dir: location.commonDir };
  const source = { agent: agent.name, id: event.conversationId, transcripts, repository };
  return [...(await untoldEnds(visit)), ...(await gainedUsage(source, progress.usage))];
}
