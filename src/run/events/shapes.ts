// An Outcome and a pinned Issue, as they are stored.

import * as v from "valibot";
import { count, freeText, freeTextList, sealed } from "../../protocol/fields.ts";
import * as words from "../../protocol/vocabulary.ts";
import { int64 } from "./fields.ts";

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
