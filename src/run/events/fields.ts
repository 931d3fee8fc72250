// What the schemas of events are made of. A field that could hold a secret is `freeText` instead.
import * as v from "valibot";
import * as words from "../../protocol/vocabulary.ts";

/** An ID, path, digest or other string that stays in the sealed part for ever. */
export const sealed = v.string();
export const flag = v.boolean();

// Anyone can seal a journal, and reports compute with what it holds. These admit nothing that could
// make a sum infinite, or a difference NaN.
export const count = v.custom<number>(
  (value) => typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER,
);
export const time = v.custom<string>(
  (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)),
);
/** For what is never added up, and may be larger than a `count`. */
const finite = v.custom<number>(Number.isFinite);
/** An integer that a double would round. It is printed into JSON as it is. */
const digits = v.custom<string>((value) => typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value));
export const int64 = v.union([finite, digits]);

export const snapshotDelta = v.strictObject({
  totals: v.strictObject({
    head: sealed,
    index_fingerprint: sealed,
    status_fingerprint: sealed,
    snapshot_hash: sealed,
    path_count: count,
    path_fingerprint: sealed,
    details_truncated: flag,
    content_observation_complete: flag,
    content_bytes_hashed: count,
    content_byte_limit_exceeded: flag,
    content_deadline_exceeded: flag,
    content_digest: sealed,
    stat_digest: sealed,
    nested_limit_exceeded: flag,
  }),
  /** The entries that the previous observation lacks, or has otherwise. */
  paths: v.array(
    v.strictObject({
      path: sealed,
      category: sealed,
      state: sealed,
      observation: v.picklist(words.PATH_OBSERVATIONS),
      size: v.optional(finite),
      modified_unix_nano: v.optional(digits),
      content_sha256: v.optional(sealed),
      content_fingerprint_kind: v.optional(v.picklist(words.FINGERPRINT_KINDS)),
      stamp: v.optional(sealed),
    }),
  ),
  /** The paths that the previous observation lists, and this one does not. */
  cleared: v.array(sealed),
});

export const workspace = v.strictObject({
  version: v.literal(1),
  worktree_root: sealed,
  git_dir: sealed,
  git_common_dir: sealed,
  id: sealed,
});

export function event<const Type extends string, Entries extends v.ObjectEntries>(
  type: Type,
  entries: Entries,
) {
  return v.strictObject({ type: v.literal(type), ...entries });
}
