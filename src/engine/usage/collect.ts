// From one conversation's transcripts to the event that holds what is new in them.
import { relative } from "node:path";
import { loadAgent } from "../../agents/registry.ts";
import { type Counter, scanTranscript } from "../../agents/scan.ts";
import type { Transcripts } from "../../agents/transcripts.ts";
import { isSystemError } from "../../platform/system-error.ts";
import type { Cursor, StoredEntry, TrackedConversation } from "../../run/events/usage.ts";
import type { Run } from "../../run/run.ts";
import { Tally } from "../../run/tally.ts";
import { type CountedReplies, cursorsOf } from "../../run/usage.ts";
import { MTIME_SLACK_MS } from "../../store/store.ts";

export interface CountingScope {
  run: Run;
  counted: CountedReplies;
  /** When the Run ended. Its last turn still counts, but not the user's next prompt or what follows. */
  endedAt: number | undefined;
  /** When another Run took the conversation over, after that. */
  succeededAt: number;
}

export type Collected =
  | { entries: StoredEntry[]; cursors: Cursor[]; isCutShort: boolean; problem?: undefined }
  | { problem: "transcript_missing" | "transcript_unreadable" };

/** Keeps one journal record well under its limit. */
const MAX_REPLIES = 50_000;

export async function collect(conversation: TrackedConversation, scope: CountingScope): Promise<Collected> {
  const agent = await loadAgent(conversation.agent, "transcripts");
  if (!agent) return { problem: "transcript_missing" };
  try {
    return scanAll(agent.transcripts, conversation, scope);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return { problem: "transcript_unreadable" };
  }
}

function scanAll(
  format: Transcripts,
  conversation: TrackedConversation,
  { run, counted, endedAt, succeededAt }: CountingScope,
): Collected {
  const { home, id } = conversation;
  const own = format.find(home, id);
  if (own.length === 0) return { problem: "transcript_missing" };

  const since = Date.parse(run.createdAt);
  const tally = new Tally(run);
  let until = succeededAt;
  let replies = 0;
  const counter = (wantsPrompts: boolean): Counter => ({
    since,
    wantsPrompts,
    stopsAt({ kind, at }) {
      if (wantsPrompts && kind === "prompt" && at > (endedAt as number)) until = Math.min(until, at);
      return at >= until || replies >= MAX_REPLIES;
    },
    claim(key, reply) {
      if (!counted.claim(key)) return false;
      tally.remember(reply, key);
      replies++;
      return true;
    },
    count: (reply, gain, webSearches) => tally.add(reply, gain, webSearches),
  });

  const earlier = cursorsOf(run, conversation);
  const cursors: Cursor[] = [];
  function scan(file: string, wantsPrompts: boolean) {
    const path = relative(home, file);
    const before = earlier.get(path);
    const after = scanTranscript(format, file, before, counter(wantsPrompts));
    if (after.offset !== before?.offset || after.last_reply?.key !== before.last_reply?.key)
      cursors.push({ ...after, path });
    return after;
  }
  // Its own transcripts come first, since their prompts say where the subagents' end.
  const hasTotal = own.map((file) => scan(file, endedAt !== undefined)).some(({ stated }) => stated);
  // The agent's total has the subagents from before the Run too.
  for (const file of format.findSubagents(home, id, hasTotal ? 0 : since - MTIME_SLACK_MS)) scan(file, false);
  return { entries: tally.entries(), cursors, isCutShort: replies >= MAX_REPLIES };
}
