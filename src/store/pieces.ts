// Finds records and texts in damaged bytes by their hashes, whatever their line ends and whatever lies between.
import { digest } from "../protocol/digest.ts";
import {
  HASH_END,
  HASH_OPEN,
  placeOf,
  SALT_END,
  SALT_OPEN,
  SEALED_OPEN,
  SEALED_START,
  TEXT_START,
  TEXTS_OPEN,
} from "./line.ts";
import type { Head } from "./record.ts";
import { commitmentTo, type SaltedText } from "./texts.ts";

/** A sealed part that matches its hash, and the texts that follow it. */
export interface Piece extends Head {
  previous: string | null;
  sealed: Buffer;
  texts: Map<string, SaltedText>;
  /** Where the bytes after its sealed part begin. */
  end: number;
}

function positionsOf(bytes: Buffer, mark: string): number[] {
  const found: number[] = [];
  for (let at = bytes.indexOf(mark); at >= 0; at = bytes.indexOf(mark, at + 1)) found.push(at);
  return found;
}

export function piecesOf(journal: Buffer): Piece[] {
  const starts = positionsOf(journal, HASH_OPEN).filter(
    (at) => journal.toString("latin1", at + HASH_END, at + SEALED_START) === SEALED_OPEN,
  );
  return starts.flatMap((start, index) => {
    const bytes = journal.subarray(start, starts[index + 1]);
    const sealedEnd = bytes.indexOf(TEXTS_OPEN, SEALED_START);
    const hash = bytes.toString("latin1", HASH_OPEN.length, HASH_END);
    const sealed = bytes.subarray(SEALED_START, sealedEnd);
    const place = sealedEnd > 0 && digest(sealed) === hash && placeOf(sealed);
    if (!place) return [];
    const texts = textsIn(bytes.subarray(sealedEnd));
    return [{ hash, ...place, sealed, texts, end: start + sealedEnd }];
  });
}

export const commitmentsIn = (sealed: Buffer): string[] =>
  [...sealed.toString("latin1").matchAll(/\{"\$text":"([^"]*)"/g)].map(([, commitment = ""]) => commitment);

/** By what they hash to. Each ends where its own JSON does, so that damage to the next cannot take it too. */
function textsIn(bytes: Buffer): Map<string, SaltedText> {
  const starts = positionsOf(bytes, SALT_OPEN);
  return new Map(
    starts.map((start, index) => {
      const rest = bytes.subarray(start + TEXT_START, starts[index + 1]);
      const salt = bytes.toString("latin1", start + SALT_OPEN.length, start + SALT_END);
      const text = { salt, json: rest.subarray(0, jsonLength(rest)) };
      return [commitmentTo(text), text];
    }),
  );
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST] = Buffer.from('"\\[]');

/** Of the string, or the list of strings, that `bytes` starts with. */
function jsonLength(bytes: Buffer): number {
  const last = bytes[0] === OPEN_LIST ? CLOSE_LIST : QUOTE;
  let isInString = false;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] === BACKSLASH) {
      at++;
      continue;
    }
    if (bytes[at] === QUOTE) isInString = !isInString;
    if (!isInString && bytes[at] === last) return at + 1;
  }
  return 0;
}

/** The last record that verifies, and each whole line after it that was once a record. */
export function countRecords(journal: Buffer, pieces: Piece[]): number {
  const highest = pieces.reduce((most, { sequence }) => Math.max(most, sequence), 0);
  const last = pieces.at(-1);
  const after = journal
    .toString("latin1", last?.end)
    .split("\n")
    .slice(last ? 1 : 0, -1);
  // By either mark, since damage may have taken one, or put a line feed between them.
  const remains = [HASH_OPEN, SEALED_OPEN].map((mark) => after.filter((line) => line.includes(mark)).length);
  return Math.max(highest, (last?.sequence ?? 0) + Math.max(...remains));
}
