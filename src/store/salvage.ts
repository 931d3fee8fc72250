// Rebuilds the longest chain from what still verifies in a damaged journal, and in other copies of it.

import { digest } from "../protocol/digest.ts";
import type { Amendment, RemovedText } from "../protocol/removals.ts";
import {
  chainPosition,
  HASH_END,
  HASH_OPEN,
  joinLine,
  SALT_END,
  SALT_OPEN,
  SEALED_OPEN,
  SEALED_START,
  TEXT_START,
  TEXTS_OPEN,
} from "./line.ts";
import { type Head, NewerRecordError, type RecordCodec, RecordError, type StoredRecord } from "./record.ts";
import { commitmentTo, type SaltedText } from "./texts.ts";

interface Salvage<Event> {
  /** The longest chain from the first record, as clean lines. */
  records: StoredRecord<Event>[];
  /** The sequence numbers of the records that were restored from a copy. */
  restored: number[];
  /** How many records the journal is known to have had. */
  known: number;
  /** Every event that removed a text, in the chain or cut off from it, oldest first. */
  amendments: Event[];
  /** The indexes of the copies that belong to another history, and were not used. */
  divergent: number[];
}

/** Throws a `NewerRecordError` rather than give up a record that a newer slipway could read. */
export function salvage<Event extends Amendment>(
  journal: Buffer,
  acknowledged: Head | undefined,
  copies: Buffer[],
  codec: RecordCodec<Event>,
): Salvage<Event> {
  const found = piecesOf(journal);
  const offered = copies.map(piecesOf);
  const own = withoutDivergent(found, offered, acknowledged);
  const known = Math.max(acknowledged?.sequence ?? 0, own === found ? countRecords(journal, own) : 0);
  const agrees = agreementWith(own, acknowledged);
  const borrowed = offered.filter(agrees).flat();

  // Records that a copy has past the journal's known end were never in this journal, so they are not restored.
  const chain = chainOf([...own, ...borrowed.filter(({ sequence }) => known === 0 || sequence <= known)]);
  const amendments = amendmentsOf([...found, ...borrowed], codec);
  const gone = new Set(
    amendments.flatMap(({ removed_texts = [] }) => removed_texts.map((each) => each.commitment)),
  );
  const [ownByHash, borrowedByHash] = [own, borrowed].map((pieces) =>
    Map.groupBy(pieces, ({ hash }) => hash),
  );

  const records: StoredRecord<Event>[] = [];
  for (const { hash, sealed } of chain) {
    const mine = ownByHash?.get(hash) ?? [];
    // If records are still lost, one may be a redaction. A text that only a copy has is then not restored, as it may be
    // the secret.
    const mayBorrow = mine.length === 0 || chain.length >= known;
    const sources = [...mine, ...(mayBorrow ? (borrowedByHash?.get(hash) ?? []) : [])];
    const texts = commitmentsIn(sealed)
      .filter((commitment) => !gone.has(commitment))
      .flatMap(
        (commitment) => sources.find((each) => each.texts.has(commitment))?.texts.get(commitment) ?? [],
      );
    const record = tryDecode(codec, joinLine(hash, sealed, texts), records.at(-1));
    if (!record) break;
    records.push(record);
  }
  return {
    records,
    restored: records.filter(({ hash }) => !ownByHash?.has(hash)).map(({ sequence }) => sequence),
    known,
    amendments,
    divergent: offered.flatMap((pieces, index) => (agrees(pieces) ? [] : [index])),
  };
}

/** Returns a test of whether a copy agrees with every record hash that `pieces` and the projection give. */
function agreementWith(pieces: Piece[], acknowledged?: Head): (copy: Piece[]) => boolean {
  const hashes = new Map<number, string | null>();
  for (const { sequence, hash, previous } of pieces) hashes.set(sequence - 1, previous).set(sequence, hash);
  if (acknowledged) hashes.set(acknowledged.sequence, acknowledged.hash);
  return (copy) => copy.every(({ sequence, hash }) => (hashes.get(sequence) ?? hash) === hash);
}

/** If a copy has the record that the projection acknowledges, then it is the journal that diverged, not the copy. */
function withoutDivergent(own: Piece[], offered: Piece[][], acknowledged: Head | undefined): Piece[] {
  const isAcknowledged = ({ hash }: Piece) => hash === acknowledged?.hash;
  const genuine = offered.find((copy) => copy.some(isAcknowledged));
  if (!genuine || own.some(isAcknowledged) || agreementWith(own)(genuine)) return own;
  const hashes = new Set(genuine.map(({ hash }) => hash));
  return own.filter(({ hash }) => hashes.has(hash));
}

/** Where two records follow the same one, the first in `pieces` is taken. */
function chainOf(pieces: Piece[]): Piece[] {
  const following = Map.groupBy(pieces, ({ previous }) => previous);
  const chain: Piece[] = [];
  for (let next = following.get(null)?.[0]; next; next = following.get(next.hash)?.[0]) chain.push(next);
  return chain;
}

function amendmentsOf<Event extends Amendment>(pieces: Piece[], codec: RecordCodec<Event>): Event[] {
  const named = new Map<string, RemovedText>();
  const amendments: Event[] = [];
  const distinct = [...Map.groupBy(pieces, ({ hash }) => hash).values()].flatMap(([first]) => first ?? []);
  // Newest first, since a cleaned copy may have been cleaned again.
  for (const { hash, sequence, previous, sealed, texts } of distinct.sort(
    (a, b) => b.sequence - a.sequence,
  )) {
    const kept = [...texts].filter(([commitment]) => !named.has(commitment)).map(([, text]) => text);
    const before = previous === null ? undefined : { sequence: sequence - 1, hash: previous };
    const events = tryDecode(codec, joinLine(hash, sealed, kept), before, named)?.events ?? [];
    for (const event of events.filter(({ removed_texts }) => removed_texts).reverse()) {
      amendments.push(event);
      for (const text of event.removed_texts ?? []) named.set(text.commitment, text);
    }
  }
  return amendments.reverse();
}

function tryDecode<Event>(codec: RecordCodec<Event>, ...what: Parameters<RecordCodec<Event>["decode"]>) {
  try {
    return codec.decode(...what);
  } catch (error) {
    if (error instanceof RecordError && !(error instanceof NewerRecordError)) return undefined;
    throw error;
  }
}

/** A sealed part that matches its hash, and the texts that follow it. */
interface Piece extends Head {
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

/** Finds records and texts in damaged bytes by their hashes, whatever their line ends and whatever lies between. */
function piecesOf(journal: Buffer): Piece[] {
  const starts = positionsOf(journal, HASH_OPEN).filter(
    (at) => journal.toString("latin1", at + HASH_END, at + SEALED_START) === SEALED_OPEN,
  );
  return starts.flatMap((start, index) => {
    const bytes = journal.subarray(start, starts[index + 1]);
    const sealedEnd = bytes.indexOf(TEXTS_OPEN, SEALED_START);
    const hash = bytes.toString("latin1", HASH_OPEN.length, HASH_END);
    const sealed = bytes.subarray(SEALED_START, sealedEnd);
    const position = sealedEnd > 0 && digest(sealed) === hash && chainPosition(sealed);
    if (!position) return [];
    const texts = textsIn(bytes.subarray(sealedEnd));
    return [{ hash, ...position, sealed, texts, end: start + sealedEnd }];
  });
}

const commitmentsIn = (sealed: Buffer): string[] =>
  [...sealed.toString("latin1").matchAll(/\{"\$text":"([^"]*)"/g)].map(([, commitment = ""]) => commitment);

/**
 * The texts in `bytes`, by commitment. Each is cut where its own JSON ends, so that damage to the next does not affect
 * it.
 */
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

/** The length in bytes of the JSON string, or list of strings, that `bytes` starts with; 0 if it does not end. */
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

/** How many records the journal had: up to the last that verifies, plus each later line that looks like a record. */
function countRecords(journal: Buffer, pieces: Piece[]): number {
  const highest = pieces.reduce((most, { sequence }) => Math.max(most, sequence), 0);
  const last = pieces.at(-1);
  const after = journal
    .toString("latin1", last?.end)
    .split("\n")
    .slice(last ? 1 : 0, -1);
  // Count the two frame markers separately, since damage may have removed one, or put a line feed between them.
  const remains = [HASH_OPEN, SEALED_OPEN].map((mark) => after.filter((line) => line.includes(mark)).length);
  return Math.max(highest, (last?.sequence ?? 0) + Math.max(...remains));
}
