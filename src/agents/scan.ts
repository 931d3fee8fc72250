// Reads what one transcript file has gained since a bookmark, and says which tokens are new.
import { statSync } from "node:fs";
import { isValiError } from "valibot";
import { type FileLine, jsonObjectIn, linesOf } from "../platform/lines.ts";
import { addTokens, excessTokens, NO_TOKENS, replyKey, type Tokens } from "../protocol/tokens.ts";
import type { LineReader, ModelReply, TranscriptItem, Transcripts } from "./transcripts.ts";

export interface Bookmark {
  offset: number;
  last_reply?: { offset: number; key: string; counted?: Tokens };
  unreadable_lines: number;
}

export interface Counter {
  /** Earlier replies are passed over. */
  since: number;
  /** Whether prompts matter. If not, only lines that may hold usage are parsed. */
  wantsPrompts: boolean;
  /** Whether the scan should end before this line. */
  stopsAt(item: TranscriptItem): boolean;
  /** True, once, for a reply that nobody has counted. */
  claim(key: string, reply: ModelReply): boolean;
  /** `gain` is the part of a claimed reply that is not counted yet. */
  count(reply: ModelReply, gain: Tokens): void;
  /** Is given each line that was parsed, before its reply is counted. */
  see?(line: Record<string, unknown>, item: TranscriptItem | undefined): void;
  /** Whether the scan may take another line. */
  hasRoom?(bytesRead: number): boolean;
}

/** How many other replies may come between two lines of one. */
const INTERLEAVING = 64;
const USAGE_KEY = Buffer.from('"usage"');
const [OPENING_BRACE, CLOSING_BRACE] = Buffer.from("{}");

export function scanTranscript(
  format: Transcripts,
  path: string,
  earlier: Bookmark | undefined,
  counter: Counter,
): Bookmark {
  const read = format.reader(path);
  const mark: Bookmark =
    earlier && isSameFile(read, path, earlier) ? { ...earlier } : { offset: 0, unreadable_lines: 0 };
  const open = new Map<string, Tokens>();
  if (mark.last_reply?.counted) open.set(mark.last_reply.key, mark.last_reply.counted);

  function take(reply: ModelReply, { offset }: FileLine): void {
    const key = replyKey(reply.id);
    const isEarly = reply.at < counter.since;
    const before = open.get(key) ?? (!isEarly && counter.claim(key, reply) ? NO_TOKENS : undefined);
    if (before) {
      const gain = excessTokens(reply.tokens, before);
      counter.count(reply, gain);
      open.set(key, addTokens(before, gain));
      if (open.size > INTERLEAVING) open.delete(open.keys().next().value as string);
    }
    // Damage before a reply that the Run does not count can hide none that it does.
    if (isEarly) mark.unreadable_lines = 0;
    mark.last_reply = { offset, key, counted: open.get(key) };
  }

  const start = mark.offset;
  for (const line of linesOf(path, start)) {
    if (counter.hasRoom?.(line.offset - start) === false) break;
    const { items, object, isDamaged } = readLine(read, line, counter.wantsPrompts);
    // The agent may be in the middle of writing it.
    if (isDamaged && !line.isEnded) break;
    if (items.some(counter.stopsAt)) break;
    if (isDamaged) mark.unreadable_lines++;
    if (object) counter.see?.(object, items[0]);
    for (const item of items) if (item.kind === "reply") take(item, line);
    mark.offset = line.end;
  }
  return mark;
}

/** Whether the file is still the one that was read, perhaps with more at its end. */
function isSameFile(read: LineReader, path: string, { offset, last_reply: last }: Bookmark): boolean {
  if (statSync(path).size < offset) return false;
  if (!last) return true;
  for (const line of linesOf(path, last.offset))
    return readLine(read, line, false).items.some(
      (item) => item.kind === "reply" && replyKey(item.id) === last.key,
    );
  return false;
}

interface Reading {
  items: TranscriptItem[];
  object?: Record<string, unknown>;
  isDamaged: boolean;
}

const NOTHING: Reading = { items: [], isDamaged: false };
const DAMAGE: Reading = { items: [], isDamaged: true };

function readLine(read: LineReader, { bytes, isEnded }: FileLine, wantsPrompts: boolean): Reading {
  if (!bytes) return DAMAGE;
  // A crash can leave zeros in place of whole lines, line feeds included, between two good ones.
  if (bytes.includes(0)) {
    const sides = [bytes.subarray(0, bytes.indexOf(0)), bytes.subarray(bytes.lastIndexOf(0) + 1)];
    return { items: sides.flatMap((side) => parse(read, side).items), isDamaged: true };
  }
  const looksWhole = isEnded && bytes[0] === OPENING_BRACE && bytes.at(-1) === CLOSING_BRACE;
  return looksWhole && !wantsPrompts && !bytes.includes(USAGE_KEY) ? NOTHING : parse(read, bytes);
}

function parse(read: LineReader, bytes: Buffer): Reading {
  const object = jsonObjectIn(bytes);
  if (!object) return bytes.toString().trim() === "" ? NOTHING : DAMAGE;
  try {
    const item = read(object);
    return { items: item ? [item] : [], object, isDamaged: false };
  } catch (error) {
    if (isValiError(error)) return DAMAGE;
    throw error;
  }
}
