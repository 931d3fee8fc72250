// The events that say what was done to a journal itself. Every kind of journal has them.

import * as v from "valibot";
import { count, event, freeText, freeTextList, sealed } from "./fields.ts";
import { inGroups, MAX_RECORD } from "./limits.ts";
import type { RemovedText, ReplacedMaterial } from "./removals.ts";
import { encodedSize } from "./text.ts";

/** The store reads `removed_texts`, `replaced_materials` and `supersedes`. */
export const REPAIR_EVENTS = [
  /** A secret was taken out. One redaction may take several of these, all with the same time. */
  event("texts_redacted", {
    /** Each with a copy that lacks the secret, unless it was derived from another. */
    removed_texts: v.array(
      v.strictObject({
        commitment: sealed,
        cleaned: v.optional(freeText),
        cleaned_list: v.optional(freeTextList),
      }),
    ),
    /** Chapters that are now read from a copy without the secret. */
    replaced_materials: v.array(v.strictObject({ material_sha256: sealed, cleaned_sha256: sealed })),
    /** Other files in the journal's directory that held it, such as a log or a kept original. */
    deleted_files: v.array(sealed),
  }),
  /** Texts that a repair found changed or missing, and that no redaction accounts for. */
  event("texts_lost", { removed_texts: v.array(v.strictObject({ commitment: sealed })) }),
  /** The journal was replaced by the records before this one, which are all that could be verified. */
  event("journal_repaired", {
    /** The head that the projection acknowledged; null if it acknowledged none. */
    supersedes: v.nullable(v.strictObject({ sequence: count, hash: sealed })),
    /** The first line that was found damaged. */
    line: count,
    /** How many records are known to have followed those that were kept. */
    lost_records: count,
    /** How many of those that were kept came from another copy of the journal. */
    restored_records: count,
    /** The file in the journal's directory that got the damaged bytes; null if there was no journal. */
    original: v.nullable(sealed),
  }),
] as const;

export type RepairEvent = v.InferOutput<(typeof REPAIR_EVENTS)[number]>;

export const isRepairEvent = (event: { type: string }): event is RepairEvent =>
  REPAIR_EVENTS.some(({ entries }) => entries.type.literal === event.type);

/** As many events as it takes to fit them in records; none if all three lists are empty. */
export function redactionEvents(
  texts: RemovedText[],
  materials: ReplacedMaterial[],
  files: string[],
): RepairEvent[] {
  const [first = [], ...rest] = inBatches(texts);
  if (first.length + materials.length + files.length === 0) return [];
  return [first, ...rest].map((removed_texts, index) => ({
    type: "texts_redacted",
    removed_texts,
    replaced_materials: index === 0 ? materials : [],
    deleted_files: index === 0 ? files : [],
  }));
}

/** The bytes that storing an entry adds to it: a salt, a commitment and the JSON around them. */
const OVERHEAD = 200;

/** Splits `entries` so that an event which lists one batch fits in a record. */
export const inBatches = <Entry extends RemovedText>(entries: Entry[]): Entry[][] =>
  inGroups(entries, (entry) => encodedSize(entry) + OVERHEAD, MAX_RECORD / 2);
