// Moves, checkpoints, and what was done to the journal itself.
import * as v from "valibot";
import { count, event, flag, freeText, freeTextList, sealed } from "../../protocol/fields.ts";
import { gitDelta, workspace } from "./fields.ts";

export const RELOCATION_EVENTS = [
  /** From here on the Run belongs to another worktree. Its start stays the baseline for what has changed. */
  event("run_relocated", {
    workspace,
    /** The new worktree's mark; null if none could be written. */
    mark: v.nullable(sealed),
    /** The old worktree was gone, or was still there, or is in another clone. */
    reason: v.picklist(["stranded", "taken_over", "fetched"]),
    /** The ID that the adopting clone gave to its fetched copy; null if it has none. */
    arrival: v.nullable(sealed),
    /** As in `git_observed`: whether the new worktree differs from the start of the Run. */
    changed: flag,
    /** As in `git_observed`: the new worktree against the last observation, absent if they are alike. */
    git: v.optional(gitDelta),
  }),
  /** Uncommitted work is in Git objects, reachable from `refs/slipway/checkpoints/RUN`. */
  event("checkpoint_saved", {
    commit: sealed,
    /** The commit's tree: that of `base`, with the bytes of each changed file as they were on disk. */
    tree: sealed,
    /** HEAD at the time; null if it was unborn. */
    base: v.nullable(sealed),
    /** How many paths differ between `base` and `tree`. */
    path_count: count,
    /** Changed paths that the checkpoint does not hold. `repository` is a submodule or a nested one. */
    left_out: v.array(
      v.strictObject({
        path: sealed,
        reason: v.picklist(["too_large", "repository", "special_file", "unreadable"]),
      }),
    ),
    /** False if someone ran `checkpoint`. */
    automatic: flag,
  }),
  /** The Run's worktree was given the content of the checkpoint `commit`. */
  event("checkpoint_restored", { commit: sealed }),
] as const;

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
