// Follows one of a conversation's transcripts from its cursor: which turn each line is in, and what each reply used.
import { scanTranscript } from "../../agents/scan.ts";
import type { Transcripts, TurnStart } from "../../agents/transcripts.ts";
import type { ReplyUsage, TranscriptCursor } from "../../conversation/events.ts";
import { mergeReply } from "../../conversation/usage.ts";

export interface Follower {
  /** Whether a directory is in this repository. A turn, with its tokens, belongs where it began. */
  isHere(directory: string): boolean;
  /** Is given each line of the turns that belong here. */
  observe?(line: Record<string, unknown>, turn: string, directory: string): void;
}

export interface Followed {
  replies: ReplyUsage[];
  cursor: TranscriptCursor;
  /** It stopped at `maxBytes`. */
  hasMore: boolean;
}

export function followTranscript(
  format: Transcripts,
  path: string,
  earlier: TranscriptCursor | undefined,
  { isHere, observe }: Follower,
  maxBytes = Number.POSITIVE_INFINITY,
): Followed {
  const replies = new Map<string, ReplyUsage>();
  let turn = earlier?.turn;
  // Null in another repository, whose paths are not ours to store.
  let directory = earlier?.directory;
  let hasMore = false;

  function begin(start: TurnStart): void {
    // What a fork copied from its parent all comes before its own first turn.
    if (start.isCopy && turn === undefined) return;
    turn = start.turn ?? turn;
    if (start.directory !== undefined) directory = isHere(start.directory) ? start.directory : null;
  }

  const bookmark = scanTranscript(format, path, earlier, {
    since: 0,
    wantsPrompts: true,
    stopsAt: () => false,
    claim: (_, reply) => !reply.isCopy && directory !== null,
    count({ at, model, tokens, terms, webSearches: web_searches }, _gain, _searches, key) {
      const when = { at: new Date(at).toISOString(), turn: turn ?? null };
      const reply = { ...when, model, tokens, terms, web_searches, replies: key };
      replies.set(key, mergeReply(replies.get(key), reply));
    },
    see(line, item) {
      if (item && item.kind !== "reply") begin(item);
      if (turn !== undefined && directory) observe?.(line, turn, directory);
    },
    hasRoom(bytesRead) {
      hasMore = bytesRead >= maxBytes;
      return !hasMore;
    },
  });
  const cursor = { ...bookmark, path, turn, directory };
  return { replies: [...replies.values()], cursor, hasMore };
}
