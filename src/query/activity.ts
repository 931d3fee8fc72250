// What an agent is doing now. No hook tells of Escape in claude or of an API error in codex, but their transcripts do.
import { statSync } from "node:fs";
import { loadAgent } from "../agents/registry.ts";
import { unlessUnreadable } from "../agents/transcripts.ts";
import { jsonObjectIn, linesOf } from "../platform/lines.ts";
import {
  type AgentState,
  activityAt,
  type ConversationSummary,
  wasBusy,
} from "../reports/conversation/summary.ts";
import { MTIME_SLACK_MS } from "../store/store.ts";
import { isKeptToRecord } from "./record-only.ts";

const TAIL_BYTES = 64 * 1024;

export async function activityOf(
  summary: ConversationSummary,
  transcript: string | null | undefined,
  now: number,
): Promise<AgentState> {
  const at =
    transcript && wasBusy(summary) && !isKeptToRecord()
      ? await interruptedAt(summary, transcript)
      : undefined;
  return at ? { state: "idle", since: new Date(at).toISOString() } : activityAt(summary, now);
}

/** Undefined unless the transcript ends with an interruption that came after the agent was last heard. */
async function interruptedAt(
  { agent, updated_at }: ConversationSummary,
  path: string,
): Promise<number | undefined> {
  const heardAt = Date.parse(updated_at);
  const stats = unlessUnreadable(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats?.isFile() || stats.mtimeMs < heardAt - MTIME_SLACK_MS) return undefined;
  const past = (await loadAgent(agent, "past"))?.past;
  if (!past) return undefined;
  const last = unlessUnreadable(() => {
    const read = past.activityReader(path);
    const lines = Array.from(
      linesOf(path, Math.max(stats.size - TAIL_BYTES, 0)),
      ({ bytes }) => bytes && jsonObjectIn(bytes),
    );
    // A command may end after the turn that ran it.
    return lines
      .flatMap((line) => (line ? read(line) : []))
      .findLast(({ kind }) => kind === "end" || kind === "prompt" || kind === "notification");
  });
  return last?.kind === "end" && last.status === "interrupted" && last.at >= heardAt ? last.at : undefined;
}
