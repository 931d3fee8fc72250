// The parts that several events share: Git, the workspace, an Outcome and a pinned Issue.

import * as v from "valibot";
import { count, flag, freeText, freeTextList, sealed } from "../../protocol/fields.ts";
import * as words from "../../protocol/vocabulary.ts";

/** For a number that is never summed, and so may be larger than a `count`. */
const finite = v.custom<number>(Number.isFinite);
/** An integer that a double would round. It is printed into JSON as it is. */
const digits = v.custom<string>((value) => typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value));
const int64 = v.union([finite, digits]);

export const gitDelta = v.strictObject({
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
  /** The entries that are new or different since the previous observation. */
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

export const outcome = v.strictObject({
  action_id: sealed,
  action_kind: v.picklist(words.ACTION_KINDS),
  status: v.picklist(words.OUTCOME_STATUSES),
  summary: freeText,
  observations: freeTextList,
  known_issues: freeTextList,
  suggested_actions: v.array(v.strictObject({ kind: v.picklist(words.SUGGESTION_KINDS), brief: freeText })),
  pause: v.nullable(
    v.strictObject({
      reason: v.picklist(words.HOST_PAUSE_REASONS),
      question: freeText,
      destructive_request: v.nullable(
        v.strictObject({
          request_id: sealed,
          targets: v.array(v.strictObject({ kind: v.picklist(words.TARGET_KINDS), value: freeText })),
          impact: freeText,
          scope_sha256: freeText,
        }),
      ),
      supersedes_answer_action_id: v.optional(sealed),
    }),
  ),
  implementation: v.nullable(
    v.strictObject({
      result: v.picklist(words.IMPLEMENTATION_RESULTS),
      files_changed: v.array(sealed),
      activities: v.array(
        v.strictObject({
          kind: v.picklist(words.ACTIVITY_KINDS),
          command: freeText,
          exit_code: int64,
          summary: freeText,
        }),
      ),
      uncertainties: freeTextList,
      attempts: int64,
    }),
  ),
  review: v.nullable(
    v.strictObject({
      result: v.picklist(words.REVIEW_RESULTS),
      findings: v.array(v.strictObject({ location: freeText, summary: freeText, detail: freeText })),
      uncertainties: freeTextList,
    }),
  ),
});

export const locator = v.strictObject({
  repository_id: sealed,
  issue_id: sealed,
  issue_number: int64,
  canonical_url: sealed,
  url_aliases: v.array(sealed),
  parent: v.optional(v.strictObject({ repository_id: sealed, issue_id: sealed, canonical_url: sealed })),
});

export const catalog = v.strictObject({
  title: freeText,
  source_revision: sealed,
  manifest_revision: sealed,
  requirements_revision: sealed,
  parent_requirements_revision: v.optional(sealed),
  sections: v.array(
    v.strictObject({
      key: sealed,
      role: v.picklist(words.SECTION_ROLES),
      title: freeText,
      body_sha256: sealed,
      section_revision: sealed,
      material_sha256: sealed,
      bytes: count,
      provenance: v.strictObject({
        comment_node_id: sealed,
        comment_database_id: int64,
        url: sealed,
        author_id: sealed,
        observed_updated_at: sealed,
      }),
    }),
  ),
});

export const source = v.strictObject({ locator, catalog });
