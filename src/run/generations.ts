// Applies the facts about the agents' conversations that work on a Run.

import type { TrackedConversation } from "./events/usage.ts";
import type { EventOf } from "./events.ts";
import type { Generation, Run } from "./run.ts";

/** Oldest first. */
export const generationsOf = (run: Run): Generation[] => [...run.generations.values()];

export function startGeneration(
  run: Run,
  { type, ...started }: EventOf<"generation_started">,
  at: string,
): void {
  const isResumed = started.origin === "resume";
  const number = isResumed ? (run.generations.get(started.parent_id ?? "")?.number ?? 0) + 1 : 1;
  run.generations.set(started.generation_id, { ...started, started_at: at, number, hasBegun: isResumed });
  if (!started.tmux) run.checks.allowedInDrive = true;
  updateGeneration(run, started.generation_id, { conversation_id: started.conversation_id });
}

export function updateGeneration(run: Run, id: string, change: Partial<Generation>): void {
  const before = run.generations.get(id);
  if (!before) return;
  run.generations.set(id, { ...before, ...change });
  if (typeof change.conversation_id === "string")
    trackConversation(run, { agent: before.agent, home: before.agent_home, id: change.conversation_id });
}

/**
 * The event that records that a generation has moved to conversation `id`, if it has. After `/clear` or `/new`, the
 * agent's process goes on in another conversation, which is then the one to resume.
 */
export const conversationSwitch = (
  { generation_id, conversation_id, hasBegun }: Generation,
  id: string,
): EventOf<"conversation_identified">[] =>
  hasBegun && id !== conversation_id
    ? [{ type: "conversation_identified", generation_id, conversation_id: id }]
    : [];

export const conversationKey = ({ agent, id, home }: TrackedConversation): string => `${agent} ${id} ${home}`;

export function trackConversation(run: Run, conversation: TrackedConversation): void {
  run.conversations.set(conversationKey(conversation), conversation);
}

/**
 * The marker at the end of a generation's first prompt, by which that prompt is found in a transcript or on a screen.
 */
export const markerOf = (generationId: string): string => `[slipway:${generationId.slice(-12)}]`;
