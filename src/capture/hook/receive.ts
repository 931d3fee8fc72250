// From a hook's input to the conversation that records it. Most hooks end in this file, so it loads the rest lazily.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { HookAnswer, HookEvent, Payload } from "../../agents/hook-event.ts";
import { type Sender, senderOf } from "../../agents/sender.ts";
import { type RecordedRepositories, readRecorded } from "../../config/recorded.ts";
import { CONVERSATION_ID, conversationJournalPath } from "../../conversation/identity.ts";
import { leavePending } from "../../store/pending.ts";
import { type Destination, destinationsOf, MAX_PATH, recordedWorktree } from "./destinations.ts";
import { lightEvents } from "./light-events.ts";

/** Agents wait 30 s for most hooks, but only 3 s for one that a person who has quit or interrupted waits for. */
const DEADLINE_MS = 10_000;
const SHORT_DEADLINE_MS = 2400;
const MAX_ID = 256;
/** A payload names its conversation near its start. */
const NAMED_CONVERSATION = /^[^\n]{0,4096}?"(?:session|conversation)_?id"\s*:\s*"([\w-]+)"/i;

/** Records what the agent says has happened, and returns what to print for it. `input` may be cut short. */
export async function receiveHook(name: string, args: string[], input: Buffer): Promise<string> {
  const recorded = readRecorded();
  if (recorded.size === 0) return "";
  const payload = parsePayload(input);
  const agent = await senderOf(name, payload ?? {}, process.env);
  if (!agent) return "";

  if (!payload) {
    const conversationId = NAMED_CONVERSATION.exec(input.toString("latin1", 0, 8192))?.[1];
    await refuse(
      recorded,
      { agent: name, conversationId },
      `${input.length} bytes that are not a JSON object`,
    );
    return "";
  }
  const event = agent.hooks.translate(payload, args);
  if (!event) return "";
  if (!hasUsableIds(event)) {
    const { conversationId, directory } = event;
    await refuse(
      recorded,
      { agent: agent.name, conversationId, directory },
      "an ID or a path is missing or malformed",
    );
    return "";
  }

  const isHurried =
    event.type === "session_closed" || (event.type === "turn_ended" && event.status === "interrupted");
  const deadline = Date.now() + (isHurried ? SHORT_DEADLINE_MS : DEADLINE_MS);
  let answer: HookAnswer | undefined;
  for (const destination of destinationsOf(event, recorded)) {
    const own = await deliver(agent, event, destination, deadline);
    answer ??= own;
  }
  return (answer && agent.hooks.formatAnswer?.(event, answer)) ?? "";
}

function parsePayload(input: Buffer): Payload | undefined {
  try {
    // trim() takes a byte order mark too.
    const text = input.toString().trim();
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** These are sealed, so they can be neither cut nor redacted. */
function hasUsableIds(event: HookEvent): boolean {
  const call = "call" in event ? [event.call.id, event.call.tool] : [];
  const ended = event.type === "notification" ? event.ended.map(({ callId }) => callId) : [];
  const words = [event.turn, event.subagent, "reason" in event ? event.reason : undefined, ...call, ...ended];
  const paths = [event.directory, event.startDirectory, event.transcript];
  return (
    CONVERSATION_ID.test(event.conversationId) &&
    words.every((word = "") => word.length <= MAX_ID) &&
    paths.every((path = "") => path.length <= MAX_PATH)
  );
}

async function refuse(
  recorded: RecordedRepositories,
  { directory, ...source }: { agent: string; conversationId?: string; directory?: string },
  detail: string,
): Promise<void> {
  const destination = recordedWorktree(resolve(directory ?? "."), recorded);
  if (!destination) return;
  const { noteFault } = await import("./faults.ts");
  noteFault(destination.location.commonDir, { ...source, reason: "payload_unreadable", detail });
}

async function deliver(
  agent: Sender,
  event: HookEvent,
  destination: Destination,
  deadline: number,
): Promise<HookAnswer | undefined> {
  const { commonDir } = destination.location;
  const { conversationId, turn } = event;
  try {
    const light = lightEvents(event, new Date().toISOString());
    if (light && (light.length === 0 || destination.isLeft)) return undefined;
    const journal = conversationJournalPath(commonDir, conversationId);
    if (light && existsSync(journal)) return void leavePending(journal, light);

    const { recordEvent } = await import("./record-event.ts");
    return await recordEvent({ agent, event, ...destination, deadline });
  } catch (cause) {
    const { noteFault, describeFault } = await import("./faults.ts");
    noteFault(commonDir, { agent: agent.name, conversationId, turn, ...describeFault(cause) });
    return undefined;
  }
}
