// The frame of one line: a hash, the sealed bytes that it is the hash of, and the texts. It is taken apart
// by position, never by a JSON parser, so that every stored byte is either fixed or hashed.
import { commitmentTo, type SaltedText } from "./texts.ts";

export const HASH_OPEN = '{"hash":"';
export const SEALED_OPEN = '","sealed":';
export const TEXTS_OPEN = ',"texts":[';
export const SALT_OPEN = '{"salt":"';
const BETWEEN_TEXTS = `,${SALT_OPEN}`;
const TEXT_OPEN = '","text":';
const CLOSE = "]}\n";

export const HASH_END = HASH_OPEN.length + "sha256:".length + 64;
export const SEALED_START = HASH_END + SEALED_OPEN.length;
export const SALT_END = SALT_OPEN.length + 32;
export const TEXT_START = SALT_END + TEXT_OPEN.length;

/** Part of a line. It is a string only if it is ASCII, so either way it is exactly the stored bytes. */
export type LinePart = string | Buffer;

export interface StoredText extends SaltedText {
  json: LinePart;
  /** What its bytes hash to; undefined if its frame is broken. */
  commitment: string | undefined;
}

export interface Frame {
  hash: string;
  sealed: LinePart;
  texts: StoredText[];
}

type Cut = (start: number, end: number) => LinePart;

/** The line, with its line feed. */
export function joinLine(hash: string, sealed: LinePart, texts: SaltedText[]): Buffer {
  const stored = texts.map(({ salt, json }) => `${SALT_OPEN}${salt}${TEXT_OPEN}${json}}`);
  return Buffer.from(`${HASH_OPEN}${hash}${SEALED_OPEN}${sealed}${TEXTS_OPEN}${stored}${CLOSE}`);
}

/** Undefined unless `line`, with its line feed, is framed as `joinLine` frames one. With `asBytes`, no part is a string. */
export function splitLine(line: Buffer, asBytes = false): Frame | undefined {
  // One character a byte, so that an index in `ascii` is an offset in `line`.
  const ascii = line.toString("latin1");
  const sealedEnd = ascii.indexOf(TEXTS_OPEN, SEALED_START);
  const isFramed =
    ascii.startsWith(HASH_OPEN) && ascii.startsWith(SEALED_OPEN, HASH_END) && ascii.endsWith(CLOSE);
  if (sealedEnd < 0 || !isFramed) return undefined;
  // Most lines are ASCII, and need not be decoded a second time.
  const isAscii = !asBytes && Buffer.byteLength(ascii) === ascii.length;
  const cut: Cut = isAscii
    ? (start, end) => ascii.slice(start, end)
    : (start, end) => line.subarray(start, end);
  return {
    hash: line.toString("latin1", HASH_OPEN.length, HASH_END),
    sealed: cut(SEALED_START, sealedEnd),
    texts: splitTexts(ascii, cut, sealedEnd + TEXTS_OPEN.length),
  };
}

const POSITION = /^\{"format":\d+,"sequence":(\d+),"at":"[^"]*","previous":(?:null|"([^"]*)")/;

/** Where in the chain a sealed part says that it belongs. */
export function chainPosition(sealed: Buffer): { sequence: number; previous: string | null } | undefined {
  const match = POSITION.exec(sealed.toString("latin1", 0, 256));
  return match ? { sequence: Number(match[1]), previous: match[2] ?? null } : undefined;
}

/** A text is a string or a list of strings, whose quotes are escaped, so none holds the separator. */
function splitTexts(ascii: string, cut: Cut, from: number): StoredText[] {
  const texts: StoredText[] = [];
  const last = ascii.length - CLOSE.length;
  for (let start = from; start < last; ) {
    const separator = ascii.indexOf(BETWEEN_TEXTS, start);
    const end = separator < 0 ? last : separator;
    const isFramed =
      ascii.startsWith(SALT_OPEN, start) &&
      ascii.startsWith(TEXT_OPEN, start + SALT_END) &&
      ascii[end - 1] === "}";
    const salt = ascii.slice(start + SALT_OPEN.length, start + SALT_END);
    const json = cut(start + TEXT_START, end - 1);
    texts.push({ salt, json, commitment: isFramed ? commitmentTo({ salt, json }) : undefined });
    start = end + 1;
  }
  return texts;
}
