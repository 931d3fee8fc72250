// A file as numbered lines. Two lines get one number if they differ only in white space.
import { Buffer } from "node:buffer";

export interface Lines {
  ids: Int32Array;
  /** How many characters of white space each begins with, up to 255. */
  indents: Uint8Array;
}

export const NO_LINES: Lines = { ids: new Int32Array(), indents: new Uint8Array() };
export const BLANK = 0;

const LINE_FEED = 10;
/** Text is read as Latin-1, so that any encoding compares byte for byte. The three bytes are a BOM. */
const IGNORED = /^\xef\xbb\xbf|[ \t\r\n\f\v]+/g;
const WORD = /[\w\x80-\xff]+/g;
const IMPORT = /^\s*(import|from\s+\S+\s+import|#\s*include|use|using|package|require)\b|\brequire\(/;
const MAX_COMMON_LENGTH = 200;
const KEYWORDS = new Set(
  `async await begin break case catch continue default do done else end endif err error esac except false fi finally
  if nil none not null ok pass raise result return self then this throw true try undefined`.split(/\s+/),
);

/** Git's own test. */
export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8000).includes(0);

export class LineTable {
  readonly #ids = new Map([["", BLANK]]);
  /** By ID: the line without its white space, and as it was first seen. */
  readonly #squeezed = [""];
  readonly #written = [""];
  readonly #isCommon: (boolean | undefined)[] = [];
  #last = { bytes: Buffer.alloc(0) as Buffer, starts: new Int32Array(1), lines: NO_LINES };

  /** Versions of one file differ little, so only the part that differs from the last one is split. */
  read(bytes: Buffer): Lines {
    const last = this.#last;
    const shorter = Math.min(bytes.length, last.bytes.length);
    const shift = bytes.length - last.bytes.length;
    const isAsBefore = (start: number, end: number, offset: number) =>
      last.bytes.subarray(start, end).equals(bytes.subarray(start + offset, end + offset));
    const headBytes = longest(shorter, (from, to) => isAsBefore(from, to, 0));
    const tailBytes = longest(shorter - headBytes, (from, to) =>
      isAsBefore(last.bytes.length - to, last.bytes.length - from, shift),
    );
    // A line is reused only with the line feeds on both of its sides, which the last line may lack.
    const count = last.lines.ids.length;
    const startOf = (line: number) => last.starts[line] as number;
    const head = longest(Math.max(count - 1, 0), (_, to) => startOf(to) <= headBytes);
    const tail =
      count - longest(count - head, (_, to) => startOf(count - to) > last.bytes.length - tailBytes);

    const middle: number[] = [];
    const end = startOf(tail) + shift;
    for (let at = startOf(head); at < end; at = bytes.indexOf(LINE_FEED, at) + 1 || end) middle.push(at);
    const length = head + middle.length + count - tail;
    const lines = { ids: new Int32Array(length), indents: new Uint8Array(length) };
    const starts = new Int32Array(length + 1);
    for (const key of ["ids", "indents"] as const) {
      lines[key].set(last.lines[key].subarray(0, head));
      lines[key].set(last.lines[key].subarray(tail), head + middle.length);
    }
    starts.set(last.starts.subarray(0, head));
    starts.set(middle, head);
    for (let line = tail; line <= count; line++) starts[line + length - count] = startOf(line) + shift;
    for (let line = head; line < head + middle.length; line++) {
      const text = bytes.toString("latin1", starts[line], starts[line + 1]);
      lines.ids[line] = this.#idOf(text);
      lines.indents[line] = Math.min(Math.max(text.search(/\S/), 0), 255);
    }
    this.#last = { bytes, starts, lines };
    return lines;
  }

  /** The line without its white space. */
  squeezed(id: number): string {
    return this.#squeezed[id] as string;
  }

  /** Whether anyone might have written it: punctuation, bare keywords, or an import. */
  isCommon(id: number): boolean {
    this.#isCommon[id] ??= isCommonText(this.#written[id] as string);
    return this.#isCommon[id];
  }

  /** Whether it has no word at all. */
  isPunctuation(id: number): boolean {
    return this.squeezed(id).search(WORD) < 0;
  }

  #idOf(text: string): number {
    const squeezed = text.replace(IGNORED, "");
    const known = this.#ids.get(squeezed);
    if (known !== undefined) return known;
    this.#ids.set(squeezed, this.#squeezed.length);
    this.#written.push(text);
    this.#isCommon.push(undefined);
    return this.#squeezed.push(squeezed) - 1;
  }
}

function isCommonText(text: string): boolean {
  if (text.length > MAX_COMMON_LENGTH) return false;
  return IMPORT.test(text) || (text.match(WORD) ?? []).every((word) => KEYWORDS.has(word.toLowerCase()));
}

/** The greatest length up to `limit` that holds. `holds` is asked about `to` only once `from` is known to hold. */
function longest(limit: number, holds: (from: number, to: number) => boolean): number {
  let [low, high] = [0, limit];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
