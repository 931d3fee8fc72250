// What a conversation's transcripts have gained since they were last read. Hooks record it, and reports add it.
import { existsSync } from "node:fs";
import { loadAgent } from "../agents/registry.ts";
import { storedSizeIfAny, unreadBytes } from "../agents/transcript-file.ts";
import { unlessUnreadable, whereNow } from "../agents/transcripts.ts";
import type { ConversationEventOf } from "../conversation/events.ts";
import { addUsage, type MeteredConversation, type UsageProgress } from "../conversation/usage.ts";
import { followTranscript } from "../engine/usage/follow.ts";
import { enclosingRoot, type RepositoryPaths, worktreeRoots } from "../git/worktrees.ts";
import { MTIME_SLACK_MS } from "../store/store.ts";
import { isKeptToRecord } from "./record-only.ts";

export interface UsageSource {
  agent: string;
  /** The conversation's. */
  id: string;
  /** Those that the agent has just named, a subagent's included. Files that were read before need not be among them. */
  transcripts: string[];
  repository: RepositoryPaths;
}

type UsageObserved = ConversationEventOf<"usage_observed">;

/** A resumed conversation can be of any size. The next read goes on from here. */
const MAX_BYTES = 16 * 1024 * 1024;

/**
 * One event, or none if nothing is new. `progress` may be stale, so no lock is needed: the fold counts a reply once
 * however often it is recorded. A transcript that cannot be read is left for the next time.
 */
export async function gainedUsage(
  { agent, id, transcripts, repository }: UsageSource,
  progress: UsageProgress,
  maxBytes = MAX_BYTES,
): Promise<UsageObserved[]> {
  if (isKeptToRecord()) return [];
  const read_at = new Date().toISOString();
  const cursors = new Map(progress.cursors.map((cursor) => [cursor.path, cursor]));
  const isAsRead = (path: string) => {
    const size = storedSizeIfAny(path);
    return size === undefined ? undefined : unreadBytes(path, size, cursors.get(path)) === 0;
  };
  const hasChanged = (path: string) => isAsRead(path) === false;
  const known = [...new Set([...transcripts, ...cursors.keys()])];
  // Whatever starts a new file also writes to a known one.
  if (known.every(isAsRead)) return [];
  const format = (await loadAgent(agent, "transcripts"))?.transcripts;
  if (!format) return [];
  const changed = [...new Set(known.map((path) => whereNow(format, path)))].filter(hasChanged);

  const since = progress.readAt - MTIME_SLACK_MS;
  if (changed.length === 0) return [];
  const related = unlessUnreadable(() => format.findRelated(changed, id, since)) ?? [];
  const roots = worktreeRoots(repository);
  // The conversation is known to be this repository's, so a directory that is gone was most likely its worktree.
  const isHere = (directory: string) =>
    !existsSync(directory) || enclosingRoot(roots, directory) !== undefined;
  const event: UsageObserved = { type: "usage_observed", read_at, entries: [], cursors: [] };
  let room = maxBytes;
  // Its own transcript goes last, so that its cursor is the last to be dropped.
  for (const path of new Set([...related.filter(hasChanged), ...changed.reverse()])) {
    const before = cursors.get(path);
    const found = unlessUnreadable(() => followTranscript(format, path, before, { isHere }, room));
    // A file that there was no room for must still be found by the next read.
    if (found?.hasMore) event.read_at = new Date(progress.readAt).toISOString();
    if (!found || found.cursor.offset === before?.offset) continue;
    room -= Math.max(found.cursor.offset - (before?.offset ?? 0), 0);
    event.entries = event.entries.concat(found.replies);
    event.cursors.push(found.cursor);
  }
  return event.cursors.length > 0 ? [event] : [];
}

/** Adds to `conversation`, and not to its journal, the replies that no hook has read yet. */
export async function addUnreadUsage(
  conversation: MeteredConversation,
  repository: RepositoryPaths,
): Promise<void> {
  const { agent, id, place, usage } = conversation;
  const source = { agent, id, transcripts: place?.transcript ? [place.transcript] : [], repository };
  for (const event of await gainedUsage(source, usage.progress, Number.POSITIVE_INFINITY))
    addUsage(usage, event);
}
