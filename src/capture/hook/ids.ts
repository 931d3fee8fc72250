// The IDs of turns and calls, which are made up for an agent that gives none.
import type { HookEvent, ToolCall } from "../../agents/hook-event.ts";
import type { ConversationProgress, UnendedCall } from "../../conversation/progress.ts";
import { sha256Hex } from "../../platform/sha256.ts";

/** The same prompt or call again within this time is taken for a hook that fired twice. */
const REPEAT_MS = 1000;

/** How a made-up ID starts. IDs are sealed for ever, so it is too short to give away a secret in the content. */
const tagOf = (...content: unknown[]): string => `${sha256Hex(JSON.stringify(content)).slice(0, 3)}-`;

const tagOfCall = ({ tool, command, files }: ToolCall): string => tagOf(tool, command, files);

const isRepeat = (firstAt: number, at: string): boolean => Date.parse(at) - firstAt < REPEAT_MS;

export function turnKeyOf(event: HookEvent, { turn }: ConversationProgress, at: string): string | null {
  if (event.turn !== undefined || event.type !== "prompt") return event.turn ?? turn?.key ?? null;
  const tag = tagOf(event.text);
  return turn?.isOpen && turn.key?.startsWith(tag) && isRepeat(turn.beganAt, at) ? turn.key : tag + at;
}

export const unendedCallOf = (calls: UnendedCall[], call: ToolCall): UnendedCall | undefined =>
  calls.findLast(({ id }) => (call.id === undefined ? id.startsWith(tagOfCall(call)) : id === call.id));

/** For the end of a call that is not open. */
export function isRepeatedEnd(call: ToolCall, { lastEnded }: ConversationProgress, at: string): boolean {
  if (call.id !== undefined || !lastEnded) return false;
  return lastEnded.id.startsWith(tagOfCall(call)) && isRepeat(lastEnded.at, at);
}

/** For a call that begins. */
export function callIdOf(call: ToolCall, { calls }: ConversationProgress, at: string): string {
  if (call.id !== undefined) return call.id;
  const same = unendedCallOf(calls, call);
  return same && isRepeat(same.beganAt, at) ? same.id : tagOfCall(call) + crypto.randomUUID().slice(0, 8);
}
