// The parts of events that describe Git and the workspace.

import * as v from "valibot";
import { count, flag, sealed } from "../../protocol/fields.ts";
import * as words from "../../protocol/vocabulary.ts";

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
