// Reads what one transcript file has gained since a bookmark, and says which tokens are new.
import { statSync } from "node:fs";
import { isValiError } from "valibot";
import { type FileLine, jsonObjectIn } from "../platform/lines.ts";
import { addTokens, excessTokens, NO_TOKENS, replyKey, type Tokens } from "../protocol/tokens.ts";
import type { Bookmark } from "../protocol/usage-fields.ts";
import { RunningSums } from "./running-sums.ts";
import { isCompressed, transcriptLines, transcriptSize } from "./transcript-file.ts";
import type { LineReader, ModelReply, StatedTotal, TranscriptItem, Transcripts } from "./transcripts.ts";

export interface Counter {
  /** Earlier replies are passed over. */
  since: number;
  /** Whether prompts matter. If not, only lines that may hold usage are parsed. */
  wantsPrompts: boolean;
  /** Whether the scan should end before this line. */
  stopsAt(item: TranscriptItem): boolean;
  /** True, once, for a reply that nobody has counted. */
  claim(key: string, reply: ModelReply): boolean;
  /** `gain` and `webSearches` are the parts of a claimed reply that are not counted yet. */
  count(reply: ModelReply, gain: Tokens, webSearches: number, key: string): void;
  /** Is given each line that was parsed, before its reply is counted. */
  see?(line: Record<string, unknown>, item: TranscriptItem | undefined): void;
  /** Whether the scan may take another line. */
  hasRoom?(bytesRead: number): boolean;
}

/** A reply of which more lines may follow, with its highest figures so far. */
interface OpenReply {
  key: string;
  labelKey: string;
  tokens: Tokens;
  webSearches: number;
  isClaimed: boolean;
}

/** How many other replies may come between two lines of one. */
const INTERLEAVING = 64;
const [OPENING_BRACE, CLOSING_BRACE] = Buffer.from("{}");

export function scanTranscript(
  format: Transcripts,
  path: string,
  earlier: Bookmark | undefined,
  counter: Counter,
): Bookmark {
  const resumed = earlier && repliesAtBookmark(format, path, earlier);
  const mark: Bookmark = resumed ? { ...earlier } : { offset: 0, unreadable_lines: 0, sums: [] };
  const marks = (format.usageMarks ?? ['"usage"']).map((text) => Buffer.from(text));
  const context = mark.context
    ? Object.fromEntries(mark.context.map(({ name, value }) => [name, value]))
    : contextAt(format, path, mark.offset, marks);
  const read = format.reader(path, context);
  const sums = new RunningSums(mark);
  const open = new Map<string, OpenReply>();
  for (const reply of resumed ?? []) {
    const { key, counted } = mark.last_reply ?? {};
    const seen = { ...opened(reply), tokens: reply.tokens, webSearches: reply.webSearches ?? 0 };
    open.set(
      reply.id,
      seen.labelKey === key && counted ? { ...seen, tokens: counted, isClaimed: true } : seen,
    );
  }

  function take(reply: ModelReply, { offset }: FileLine): void {
    const isEarly = reply.at < counter.since;
    const known = open.get(reply.id) ?? opened(reply);
    const gain = excessTokens(reply.tokens, known.tokens);
    const searches = Math.max((reply.webSearches ?? 0) - known.webSearches, 0);
    known.tokens = addTokens(known.tokens, gain);
    known.webSearches += searches;
    sums.add(reply, known.key, gain);
    if (known.isClaimed) counter.count(reply, gain, searches, known.key);
    else if (!isEarly && counter.claim(known.key, reply)) {
      known.isClaimed = true;
      counter.count(reply, known.tokens, known.webSearches, known.key);
    }
    open.set(reply.id, known);
    if (open.size > INTERLEAVING) open.delete(open.keys().next().value as string);
    // Damage before a reply that the Run does not count can hide none that it does.
    if (isEarly) mark.unreadable_lines = 0;
    mark.last_reply = { offset, key: known.labelKey, counted: known.isClaimed ? known.tokens : undefined };
  }

  const start = mark.offset;
  // Reading a line changes the context, and the scan may then stop before that line.
  let contextAtMark = { ...context };
  for (const line of transcriptLines(path, start)) {
    if (counter.hasRoom?.(line.offset - start) === false) break;
    const { items, total, object, isDamaged } = readLine(
      read,
      line,
      counter.wantsPrompts ? undefined : marks,
    );
    // The agent may be in the middle of writing it.
    if (isDamaged && !line.isEnded) break;
    if (items.some(counter.stopsAt)) break;
    if (isDamaged) mark.unreadable_lines++;
    if (object) counter.see?.(object, items[0]);
    for (const item of items) if (item.kind === "reply") take(item, line);
    if (total) sums.state(total);
    if (object || isDamaged) contextAtMark = { ...context };
    mark.offset = line.end;
  }
  const isWhole = isCompressed(path) && mark.offset === transcriptSize(path);
  const compressed_size = isWhole ? statSync(path).size : undefined;
  const kept = Object.entries(contextAtMark).map(([name, value]) => ({ name, value }));
  return { ...mark, ...sums.fields(), context: kept, compressed_size };
}

function opened({ id, label }: ModelReply): OpenReply {
  const key = replyKey(id);
  const labelKey = label === undefined ? key : replyKey(label);
  return { key, labelKey, tokens: NO_TOKENS, webSearches: 0, isClaimed: false };
}

/** Those on the last line that had any. Undefined if the file is not the one that was read, with more at its end. */
function repliesAtBookmark(format: Transcripts, path: string, mark: Bookmark): ModelReply[] | undefined {
  if (transcriptSize(path) < mark.offset) return undefined;
  if (!mark.last_reply) return [];
  const { offset, key } = mark.last_reply;
  for (const line of transcriptLines(path, offset)) {
    const replies = readLine(format.reader(path, {}), line).items.filter((item) => item.kind === "reply");
    return replies.some(({ id, label }) => replyKey(label ?? id) === key) ? replies : undefined;
  }
  return undefined;
}

/** For a bookmark of an earlier release, which kept none. */
function contextAt(
  format: Transcripts,
  path: string,
  offset: number,
  marks: Buffer[],
): Record<string, string> {
  const context = {};
  if (offset === 0) return context;
  const read = format.reader(path, context);
  for (const line of transcriptLines(path)) {
    if (line.offset >= offset) break;
    readLine(read, line, marks);
  }
  return context;
}

interface Reading {
  items: TranscriptItem[];
  total?: StatedTotal;
  object?: Record<string, unknown>;
  isDamaged: boolean;
}

const NOTHING: Reading = { items: [], isDamaged: false };
const DAMAGE: Reading = { items: [], isDamaged: true };

/** With `marks`, a line that has none of them is not parsed. */
function readLine(read: LineReader, { bytes, isEnded }: FileLine, marks?: Buffer[]): Reading {
  if (!bytes) return DAMAGE;
  // A crash can leave zeros in place of whole lines, line feeds included, between two good ones.
  if (bytes.includes(0)) {
    const sides = [bytes.subarray(0, bytes.indexOf(0)), bytes.subarray(bytes.lastIndexOf(0) + 1)];
    return { items: sides.flatMap((side) => parse(read, side).items), isDamaged: true };
  }
  const looksWhole = isEnded && bytes[0] === OPENING_BRACE && bytes.at(-1) === CLOSING_BRACE;
  return looksWhole && marks?.every((mark) => !bytes.includes(mark)) ? NOTHING : parse(read, bytes);
}

function parse(read: LineReader, bytes: Buffer): Reading {
  const object = jsonObjectIn(bytes);
  if (!object) return bytes.toString().trim() === "" ? NOTHING : DAMAGE;
  try {
    const found = read(object) ?? [];
    if (Array.isArray(found)) return { items: found, object, isDamaged: false };
    if (found.kind === "total") return { items: [], total: found, object, isDamaged: false };
    return { items: [found], object, isDamaged: false };
  } catch (error) {
    if (isValiError(error)) return DAMAGE;
    throw error;
  }
}
