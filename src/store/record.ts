// One record of the journal, to and from its line. docs/journal.md is the specification.

import * as v from "valibot";
import { digest } from "../protocol/digest.ts";
import { type RemovedText, standIn } from "../protocol/removals.ts";
import {
  chainPosition,
  type Frame,
  joinLine,
  type LinePart,
  SEALED_START,
  type StoredText,
  splitLine,
} from "./line.ts";
import {
  type Commitment,
  extractTexts,
  LazyText,
  type Reader,
  type Reveal,
  readerFor,
  readUnknown,
  type SaltedText,
  ShapeError,
  unknownTypeTest,
} from "./texts.ts";

export const FORMAT_VERSION = 1;

/** The last record of a journal, or of a prefix of one. */
export interface Head {
  sequence: number;
  hash: string;
}

/** All that one mutation did. */
export interface JournalRecord<Event> {
  at: string;
  events: Event[];
}

/** A record whose sealed part has been verified. */
export interface StoredRecord<Event> extends JournalRecord<Event>, Head {
  /** Its exact bytes, with the line feed. */
  line: Buffer;
  /** The commitments whose texts the line lacks. `events` has a placeholder or a cleaned copy for each. */
  missing: string[];
  /** Whether the line holds a text that matches no commitment. */
  hasStrayText: boolean;
  /** Events of unknown types, by their position in the line. They are verified, but left out of `events`. */
  skipped?: Map<number, unknown>;
}

/** Its message continues a sentence that starts with "line N". */
export class RecordError extends Error {}

export class NewerRecordError extends RecordError {
  constructor() {
    super("was written by a newer slipway; upgrade to read it");
  }
}

export const headOf = ({ sequence, hash }: Head): Head => ({ sequence, hash });

/** How many events of unknown types these records have. */
export const countSkipped = (records: StoredRecord<unknown>[]): number =>
  records.reduce((sum, { skipped }) => sum + (skipped?.size ?? 0), 0);

export class RecordCodec<Event> {
  readonly #events: v.GenericSchema<unknown, Event[]>;
  readonly #read: Reader;
  readonly #isSkipped: ((event: unknown) => boolean) | undefined;

  /** `unknownEvents` says what reading does with a type that `event` lacks. */
  constructor(event: v.GenericSchema<unknown, Event>, unknownEvents: "refuse" | "skip" = "refuse") {
    this.#events = v.array(event);
    const read = readerFor(event);
    const isSkipped = unknownEvents === "skip" ? unknownTypeTest(event) : undefined;
    this.#read = isSkipped
      ? (value, ...rest) => (isSkipped(value) ? readUnknown : read)(value, ...rest)
      : read;
    this.#isSkipped = isSkipped;
  }

  /** The record that follows `previous`. */
  encode(record: JournalRecord<Event>, previous: Head | undefined): StoredRecord<Event> {
    const texts: SaltedText[] = [];
    const sealed = JSON.stringify({
      format: FORMAT_VERSION,
      sequence: (previous?.sequence ?? 0) + 1,
      at: record.at,
      previous: previous?.hash ?? null,
      events: extractTexts(this.#events, record.events, texts),
    });
    // A line that cannot be read back would end the journal here, so it is never written.
    return this.decode(joinLine(digest(sealed), sealed, texts), previous);
  }

  /**
   * Verifies a line, or throws a `RecordError`. `removals`, by commitment, supplies cleaned copies.
   * With `isLazy`, long texts are verified but stay encoded in `line`, and their fields are read-only.
   */
  decode(
    line: Buffer,
    previous: Head | undefined,
    removals?: ReadonlyMap<string, RemovedText>,
    isLazy = false,
  ): StoredRecord<Event> {
    const frame = splitLine(line, isLazy);
    if (!frame)
      throw claimsNewerFormat(line) ? new NewerRecordError() : new RecordError(describeUnframed(line));
    const { hash, sealed, texts } = frame;
    if (digest(sealed) !== hash)
      throw isNewerThanItsHash(frame) ? new NewerRecordError() : new RecordError("does not match its hash");
    const { format, sequence, at, previous: previousHash, events } = parse(sealed) as Record<string, unknown>;
    if (format !== FORMAT_VERSION) throw new NewerRecordError();

    const expected = (previous?.sequence ?? 0) + 1;
    if (sequence !== expected) {
      throw new RecordError(`holds record ${Number(sequence)}: records were removed, repeated or reordered`);
    }
    if (previousHash !== (previous?.hash ?? null))
      throw new RecordError("does not follow from the line before it");
    if (typeof at !== "string" || Number.isNaN(Date.parse(at)) || !Array.isArray(events))
      throw new RecordError("has no time or no events");

    const { missing, hasStrayText } = revealTexts(this.#read, events, texts, removals, isLazy);
    const record = { at, events, sequence: expected, hash, line, missing, hasStrayText };
    const isSkipped = this.#isSkipped;
    if (!isSkipped || !events.some(isSkipped)) return record;
    const skipped = new Map(events.entries().filter(([, event]) => isSkipped(event)));
    return { ...record, events: events.filter((event) => !isSkipped(event)), skipped };
  }

  /** `decode` without the record before it, whose sequence and hash are taken from the line itself. */
  decodeAlone(line: Buffer, removals?: ReadonlyMap<string, RemovedText>): StoredRecord<Event> {
    const position = chainPosition(line.subarray(SEALED_START));
    return this.decode(
      line,
      position?.previous ? { sequence: position.sequence - 1, hash: position.previous } : undefined,
      removals,
    );
  }
}

const FORMAT_FIELD = /^\{"format":(\d+)/;

/** Every format starts its sealed part with its version, however else it frames and hashes a line. */
const claimsNewerFormat = (line: Buffer): boolean =>
  Number(/"sealed":\{"format":(\d+)/.exec(line.toString("latin1"))?.[1]) > FORMAT_VERSION;

/** Tells a newer format from a damaged version number: with ours put back, a damaged line matches its hash. */
function isNewerThanItsHash({ hash, sealed }: Pick<Frame, "hash" | "sealed">): boolean {
  const text = sealed.toString();
  const asOurs = text.replace(FORMAT_FIELD, `{"format":${FORMAT_VERSION}`);
  return Number(FORMAT_FIELD.exec(text)?.[1]) > FORMAT_VERSION && digest(asOurs) !== hash;
}

function describeUnframed(line: Buffer): string {
  const text = line.toString();
  if (text.endsWith("\r\n")) return "ends in CRLF, as if an editor or a transfer had converted the file";
  if (text.startsWith("\ufeff")) return "starts with a byte order mark, as if an editor had saved the file";
  return text === "\n" ? "is blank" : "is not a journal record";
}

function parse(json: LinePart): unknown {
  try {
    return JSON.parse(json.toString()) ?? {};
  } catch {
    throw new RecordError("is not JSON");
  }
}

const LONG_TEXT = 1024;

const lazily = (json: LinePart) => new LazyText(() => parse(json));

/** Changes `events` in place. The texts that remain are in the order of their commitments. */
function revealTexts(
  read: Reader,
  events: unknown[],
  texts: StoredText[],
  removals: ReadonlyMap<string, RemovedText> | undefined,
  isLazy: boolean,
) {
  const missing: string[] = [];
  let positions: Map<unknown, number> | undefined;
  let next = 0;
  let revealed = 0;
  const reveal: Reveal = ({ $text, items }, key) => {
    if (texts[next]?.commitment !== $text) {
      positions ??= new Map(texts.map(({ commitment }, index) => [commitment, index]));
      next = Math.max(next, positions.get($text) ?? 0);
    }
    const text = texts[next];
    if (text?.commitment === $text) {
      next++;
      revealed++;
      return isLazy && text.json.length > LONG_TEXT ? lazily(text.json) : parse(text.json);
    }
    missing.push($text);
    return standIn(key, items, removals?.get($text));
  };
  try {
    for (const event of events) read(event, "events", reveal);
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    throw error.isUnknown
      ? new NewerRecordError()
      : new RecordError(`has a malformed event at ${error.message}`);
  }
  return { missing, hasStrayText: revealed < texts.length };
}

export interface TextPlace {
  commitment: string;
  /** The index of its event in the record's `events`, or -1 if that event was skipped. */
  event: number;
  /** The keys that lead to it from that event, such as `["outcome", "summary"]`. */
  path: string[];
  /** The text as readers see it: a placeholder or a cleaned copy, if it was removed. */
  value: string | string[];
  isRemoved: boolean;
}

type Fields = Record<string, unknown>;

/** Every text of a record, in stored order, including those that were removed. */
export function textsOf({ line, events, missing, skipped }: StoredRecord<unknown>): TextPlace[] {
  const sealed = JSON.parse((splitLine(line) as Frame).sealed.toString()) as { events: Fields[] };
  const removed = new Set(missing);
  const places: TextPlace[] = [];
  const visit = (stored: unknown, read: unknown, event: number, path: string[]): void => {
    if (typeof stored !== "object" || stored === null) return;
    if ("$text" in stored) {
      const commitment = (stored as Commitment).$text;
      const value = read as TextPlace["value"];
      places.push({ commitment, event, path, value, isRemoved: removed.has(commitment) });
      return;
    }
    for (const [key, child] of Object.entries(stored))
      visit(child, (read as Fields)[key], event, [...path, key]);
  };
  let known = 0;
  for (const [position, event] of sealed.events.entries()) {
    if (skipped?.has(position)) visit(event, skipped.get(position), -1, []);
    else visit(event, events[known], known++, []);
  }
  return places;
}

/**
 * Removes the texts of the commitments in `gone` from the record's `line`, or returns `record` itself if it has none.
 * `events` is not updated, so decode the new line again.
 */
export function withoutTexts<Stored extends { line: Buffer }>(record: Stored, gone: Set<unknown>): Stored {
  const { hash, sealed, texts } = splitLine(record.line) as Frame;
  const kept = texts.filter(({ commitment }) => !gone.has(commitment));
  return kept.length === texts.length ? record : { ...record, line: joinLine(hash, sealed, kept) };
}
