// What was done to the journal itself. The store reads `removed_texts`, `replaced_materials` and `supersedes`.

import * as v from "valibot";
import { count, event, freeText, freeTextList, sealed } from "../../protocol/fields.ts";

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
    /** Other files in the Run's directory that held it, such as a log or a kept original. */
    deleted_files: v.array(sealed),
  }),
  /** Texts that a repair found changed or missing, and that no redaction accounts for. */
  event("texts_lost", { removed_texts: v.array(v.strictObject({ commitment: sealed })) }),
  /** The journal was replaced by the records before this one, which are all that could be verified. */
  event("journal_repaired", {
    /** The head that run.json acknowledged; null if it acknowledged none. */
    supersedes: v.nullable(v.strictObject({ sequence: count, hash: sealed })),
    /** The first line that was found damaged. */
    line: count,
    /** How many records are known to have followed those that were kept. */
    lost_records: count,
    /** How many of those that were kept came from another copy of the journal. */
    restored_records: count,
    /** The file in the Run's directory that got the damaged bytes; null if there was no journal. */
    original: v.nullable(sealed),
  }),
] as const;
