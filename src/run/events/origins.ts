// Runs that did not start from nothing: forks, and those that the Go tool began.

import * as v from "valibot";
import { count, event, flag, freeText, freeTextList, sealed, time } from "../../protocol/fields.ts";
import * as words from "../../protocol/vocabulary.ts";
import { outcome } from "./fields.ts";

export const ORIGIN_EVENTS = [
  event("run_forked", {
    parent_run_id: sealed,
    /** The parent's last record at the time; null if it was in the Go tool's format. */
    parent_head: v.nullable(v.strictObject({ sequence: count, hash: sealed })),
  }),
  /** An Action of the parent, for the context of this Run's own. It is no step of this Run. */
  event("step_inherited", {
    outcome,
    /** A voided Action is kept only for the question that `answer` settles. */
    voided: flag,
    answer: v.nullable(v.strictObject({ text: freeText, payload_sha256: freeText, at: time })),
  }),
  /**
   * The last of the events converted from one Go record. It holds the state and the lists as that tool recorded them.
   */
  event("state_imported", {
    state: v.picklist(["active", "paused", "stopped", "ended"]),
    pause_reason: v.nullable(v.picklist(words.PAUSE_REASONS)),
    current_action_id: v.nullable(sealed),
    remaining_budget: count,
    review_pending: flag,
    final_git_observed: flag,
    /** What the Go record added to the Run's lists. It replaces whatever the converted events before this one added. */
    observations: freeTextList,
    known_issues: freeTextList,
    uncertainties: freeTextList,
    summary: v.optional(freeText),
  }),
  /** All records before this one were converted from the Go tool's journal, which is kept as `original`. */
  event("run_migrated", { original: sealed }),
] as const;
