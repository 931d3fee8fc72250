// A secret that the user has named, as opposed to one that a rule recognises.
import { MAX_CHAPTER } from "../protocol/limits.ts";
import { REDACTED } from "../protocol/removals.ts";
import { byteSize, trimSpace } from "../protocol/text.ts";

/** Anything shorter is in most texts by chance. */
export const MIN_SECRET = 4;
export const MAX_SECRET = 64 * 1024;

/** A mark no longer than any secret, for a text that the usual mark would grow past its limit. */
const SHORT_MARK = "*".repeat(MIN_SECRET);

const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

const unescapeJson = (text: string): string =>
  text.replace(/\\(?:u([0-9a-fA-F]{4})|(.))/g, (_, code: string | undefined, character: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[character] ?? character),
  );

/** What `clip` leaves where it has cut a text short, and what follows the part that is kept of a conversation's text. */
const CUT_END = /…|\n\[\d+ characters cut\]/g;
/** What goes before the end of a command's output in a conversation. */
const CUT_START = /\[\d+ characters cut\]\n/g;

/** The length of the longest end of `left` with which `right` starts; 0 if that could be chance. */
function overlap(left: string, right: string): number {
  const end = left.slice(-right.length);
  const start = right.slice(0, MIN_SECRET);
  for (let at = end.indexOf(start); at >= 0; at = end.indexOf(start, at + 1)) {
    if (right.startsWith(end.slice(at))) return end.length - at >= MIN_SECRET ? end.length - at : 0;
  }
  return 0;
}

export interface Cut {
  /** The text is the end of a longer one, so it may start in the middle of the secret. */
  isTail?: boolean;
}

/** Each of its lines is looked for alone, so that other line ends or indentation cannot hide it. */
export class KnownSecret {
  readonly #needles: string[];

  constructor(text: string) {
    const lines = text.split(/[\r\n]+/).map(trimSpace);
    const long = lines.filter((line) => [...line].length >= MIN_SECRET);
    const spellings = long.flatMap((line) => [line, line.normalize("NFC"), line.normalize("NFD")]);
    // A command or an output that is itself JSON holds it escaped.
    this.#needles = [...new Set(spellings.flatMap((line) => [line, JSON.stringify(line).slice(1, -1)]))];
  }

  get isEmpty(): boolean {
    return this.#needles.length === 0;
  }

  /** The secret as it reads once `respell` has been applied to a text that holds it. */
  respelled(respell: (text: string) => string): KnownSecret {
    return new KnownSecret(this.#needles.map(respell).join("\n"));
  }

  /** Whole, or the part of it that was left where the text was cut. */
  isIn(text: string, cut: Cut = {}): boolean {
    return !this.#matches(text, cut).next().done;
  }

  *#matches(text: string, { isTail }: Cut): Generator<[start: number, end: number]> {
    for (const needle of this.#needles) {
      for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
        yield [at, at + needle.length];
      }
      const rest = isTail ? overlap(needle, text) : 0;
      if (rest > 0) yield [0, rest];
    }
    for (const { 0: mark, index } of text.matchAll(CUT_START)) {
      const at = index + mark.length;
      for (const needle of this.#needles) {
        const rest = overlap(needle, text.slice(at, at + needle.length));
        if (rest > 0) yield [at, at + rest];
      }
    }
    for (const { index: at } of text.matchAll(CUT_END)) {
      for (const needle of this.#needles) {
        const kept = overlap(text.slice(0, at), needle);
        if (kept > 0) yield [at - kept, at];
      }
    }
  }

  /** `isIn` for the bytes of a file, which may be JSON with any of its characters escaped. */
  isInFile(bytes: Buffer): boolean {
    const text = bytes.toString();
    return this.isIn(text) || this.isIn(unescapeJson(text));
  }

  /** For a file that we never cut, so that only the whole counts. It may be JSON, or UTF-16 in either byte order. */
  isInUsersFile(bytes: Buffer): boolean {
    const text = bytes.toString();
    const wide = bytes.includes(0) ? [bytes.toString("utf16le"), bytes.toString("utf16le", 1)] : [];
    return [text, unescapeJson(text), ...wide].some((each) =>
      this.#needles.some((needle) => each.includes(needle)),
    );
  }

  /** `text` with a mark for each stretch of the secret; undefined if the result is too long, or still holds it. */
  clean(text: string, cut: Cut = {}): string | undefined {
    // One longer than the text, so that every stretch ends.
    const isSecret = new Uint8Array(text.length + 1);
    for (const [start, end] of this.#matches(text, cut)) isSecret.fill(1, start, end);
    const parts: string[] = [];
    let from = 0;
    for (let start = isSecret.indexOf(1); start >= 0; start = isSecret.indexOf(1, from)) {
      parts.push(text.slice(from, start));
      from = isSecret.indexOf(0, start);
    }
    parts.push(text.slice(from));
    const room = Math.max(byteSize(text), MAX_CHAPTER / 2);
    return [REDACTED, SHORT_MARK]
      .map((mark) => parts.join(mark))
      .find((cleaned) => byteSize(cleaned) <= room && !this.isIn(cleaned));
  }
}
