// Which conversation a generation turned out to be: the one whose transcript has its marker.

import type { AgentWith } from "../agents/agent.ts";
import { linesOf } from "../platform/lines.ts";
import type { RunEvent } from "../run/events.ts";
import { markerOf } from "../run/generations.ts";
import type { Generation } from "../run/run.ts";
import { MTIME_SLACK_MS } from "../store/store.ts";

/** Undefined while the agent has not written down the generation's first prompt. */
export function findConversation(
  agent: AgentWith<"transcripts">,
  generation: Generation,
  offset = 0,
): string | undefined {
  const { conversation_id: known, agent_home: home, work_dir: workDir } = generation;
  const since = Date.parse(generation.started_at) - MTIME_SLACK_MS;
  const candidates = known
    ? [known]
    : (agent.transcripts.recentConversations?.({ home, workDir }, since) ?? []);
  const marker = markerOf(generation.generation_id);
  const holdsMarker = (path: string) => linesOf(path, offset).some(({ bytes }) => bytes?.includes(marker));
  return candidates.find((id) => agent.transcripts.find(home, id).some(holdsMarker));
}

export interface Identified {
  generation: Generation;
  /** What the journal lacks of it, after a crash or a dialog that outlasted the start. */
  events: RunEvent[];
}

export function identified(agent: AgentWith<"transcripts">, generation: Generation): Identified {
  const conversation_id = generation.hasBegun ? undefined : findConversation(agent, generation);
  if (conversation_id === undefined) return { generation, events: [] };
  return {
    generation: { ...generation, conversation_id, hasBegun: true },
    events: [{ type: "conversation_identified", generation_id: generation.generation_id, conversation_id }],
  };
}
