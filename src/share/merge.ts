// How two journals of one Run stand to each other, and what the first takes from the second. Pure.

import { materialReplacements } from "../protocol/removals.ts";
import { redactionEvents } from "../protocol/repair-events.ts";
import type { Archive } from "../query/archives.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import type { StoredRecord } from "../store/record.ts";
import { textsOf, withoutTexts } from "../store/record.ts";

export type StoredRecords = StoredRecord<RunEvent>[];

/** Where `ours` stands. */
type Relation = "same" | "ahead" | "behind" | "diverged";

/** How many records the two have in common. A hash covers all before it, so those are the first. */
export const commonRecords = (ours: StoredRecords, theirs: StoredRecords): number =>
  ours.findLastIndex(({ hash }, index) => theirs[index]?.hash === hash) + 1;

export function relate(ours: StoredRecords, theirs: StoredRecords): Relation {
  const common = commonRecords(ours, theirs);
  if (common === ours.length) return common === theirs.length ? "same" : "behind";
  return common === theirs.length ? "ahead" : "diverged";
}

/** Two journals with one chain can still differ in the texts that they have. */
export const haveSameBytes = (ours: StoredRecords, theirs: StoredRecords): boolean =>
  ours.length === theirs.length && ours.every(({ line }, index) => theirs[index]?.line.equals(line));

export const redactionsIn = (records: { events: RunEvent[] }[]): EventOf<"texts_redacted">[] =>
  records.flatMap(({ events }) => events.filter((event) => event.type === "texts_redacted"));

/** Whether a line still has a text that the journal itself says was redacted. Its chain would verify. */
export const holdsRedactedText = (records: StoredRecords): boolean =>
  withoutRedacted(records).some((record, index) => record !== records[index]);

function withoutRedacted(records: StoredRecords): StoredRecords {
  const removed = redactionsIn(records).flatMap(({ removed_texts }) => removed_texts);
  const gone = new Set(removed.map(({ commitment }) => commitment));
  return gone.size === 0 ? records : records.map((record) => withoutTexts(record, gone));
}

/** The events that would take out of `ours` what `theirs` has redacted since the two parted. */
export function missedRedactions(ours: StoredRecords, theirs: StoredRecords): RunEvent[] {
  const common = commonRecords(ours, theirs);
  const later = redactionsIn(theirs.slice(common));
  if (later.length === 0) return [];
  const shared = ours.slice(0, common).flatMap(textsOf);
  const held = new Set(shared.filter(({ isRemoved }) => !isRemoved).map(({ commitment }) => commitment));
  const texts = later
    .flatMap(({ removed_texts }) => removed_texts)
    .filter((each) => held.has(each.commitment));
  const replaced = materialReplacements(redactionsIn(ours));
  const chapters = [...materialReplacements(later)]
    .filter(([original]) => !replaced.has(original))
    .map(([material_sha256, cleaned_sha256]) => ({ material_sha256, cleaned_sha256 }));
  return redactionEvents(texts, chapters, []);
}

/** Makes the records that hold `events` and follow the last of `ours`. */
type Seal = (events: RunEvent[]) => StoredRecords;

/** `ours` with `missedRedactions` recorded and carried out; undefined if there are none. */
export function withRedactionsOf(
  ours: StoredRecords,
  theirs: StoredRecords,
  seal: Seal,
): StoredRecords | undefined {
  const missed = missedRedactions(ours, theirs);
  return missed.length > 0 ? withoutRedacted([...ours, ...seal(missed)]) : undefined;
}

/**
 * The lines that should replace `ours`; undefined if it has nothing to take. Every record of ours stays,
 * and loses only redacted texts. Of a journal that has diverged, only the redactions are taken.
 */
export const merge = (ours: StoredRecords, theirs: StoredRecords, seal: Seal): StoredRecords | undefined =>
  relate(ours, theirs) === "behind"
    ? withoutRedacted([...ours, ...theirs.slice(ours.length)])
    : withRedactionsOf(ours, theirs, seal);

/** Whether `records`, another copy of the archive's journal, still have something that the archive has redacted. */
export const hasFurtherRedaction = ({ history }: Archive, records: StoredRecords): boolean =>
  missedRedactions(records, history?.journal?.records ?? []).length > 0;
