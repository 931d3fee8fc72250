// Finds the texts of a stored record by their commitments, and takes them out of its line.
import { type Frame, joinLine, splitLine } from "./line.ts";
import type { StoredRecord } from "./record.ts";
import type { Commitment } from "./texts.ts";

export interface TextPlace {
  commitment: string;
  /** The index of its event in the record's `events`, or -1 if that event was skipped. */
  event: number;
  /** The keys that lead to it from that event, such as `["outcome", "summary"]`. */
  path: string[];
  /** As it is read: the stand-in, if it was removed. */
  value: string | string[];
  isRemoved: boolean;
}

type Fields = Record<string, unknown>;

/** In stored order, removed ones included. */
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

/** `record` itself if its line has none of these commitments' texts. Only `line` is changed, so read it again. */
export function withoutTexts<Stored extends { line: Buffer }>(record: Stored, gone: Set<unknown>): Stored {
  const { hash, sealed, texts } = splitLine(record.line) as Frame;
  const kept = texts.filter(({ commitment }) => !gone.has(commitment));
  return kept.length === texts.length ? record : { ...record, line: joinLine(hash, sealed, kept) };
}
