// One record of the Go tool's journal: a delta of its status. Keys that we have no use for are dropped.

import * as v from "valibot";
import { count, flag, time as storedTime } from "../../protocol/fields.ts";
import * as words from "../../protocol/vocabulary.ts";
import { catalog, gitDelta, locator, outcome, workspace } from "../../run/events/fields.ts";

const text = v.string();
const time = v.pipe(text, v.isoTimestamp(), storedTime);
const texts = v.optional(v.array(text), []);

const { totals, paths } = gitDelta.entries;

const snapshot = v.pipe(
  v.object({
    ...v.omit(totals, ["content_digest", "stat_digest", "nested_limit_exceeded"]).entries,
    path_observations: paths,
  }),
  v.transform(({ path_observations, ...measured }) => ({
    totals: { ...measured, content_digest: "", stat_digest: "", nested_limit_exceeded: false },
    paths: new Map(path_observations.map((entry) => [entry.path, entry])),
  })),
);

const pinnedSource = v.pipe(
  v.object({ ...locator.entries, ...catalog.entries }),
  v.transform(({ repository_id, issue_id, issue_number, canonical_url, url_aliases, parent, ...rest }) => ({
    locator: { repository_id, issue_id, issue_number, canonical_url, url_aliases, parent },
    catalog: rest,
  })),
);

const candidate = v.object({
  candidate_id: text,
  created_at: time,
  classification_code: v.picklist(["valid_change", ...words.SOURCE_FAULTS]),
  classification_error: v.optional(text, ""),
  observation_sha256: v.optional(text, ""),
  snapshot: v.optional(pinnedSource),
  ...locator.entries,
});

const actionRecord = v.object({
  action: v.object({
    action_id: text,
    kind: v.picklist(words.ACTION_KINDS),
    brief: text,
    context: text,
    remaining_budget: count,
    destructive_authorization: v.optional(v.object({ originating_action_id: text })),
  }),
  outcome: v.optional(v.object(outcome.entries)),
  outcome_payload_sha256: v.optional(text, ""),
  voided: v.optional(flag),
  skipped: v.optional(flag),
});

const delta = v.object({
  event_version: v.literal(2),
  run_id: text,
  updated_at: v.optional(time),
  initialize: v.optional(
    v.object({
      goal: text,
      workspace_identity: workspace,
      review_enabled: flag,
      initial_budget: count,
      initial_git: snapshot,
      pinned_source: v.optional(pinnedSource),
      created_at: time,
    }),
  ),
  state: v.optional(v.picklist(["active", "paused", "stopped", "ended"])),
  pause_reason: v.optional(v.picklist(["", ...words.PAUSE_REASONS])),
  review_pending: v.optional(flag),
  remaining_budget: v.optional(count),
  final_git_observed: v.optional(flag),
  summary: v.optional(text),
  current_git: v.optional(v.object({ observation: snapshot })),
  current_action_set: v.optional(flag),
  current_action: v.optional(v.object({ action_id: text })),
  pinned_source: v.optional(pinnedSource),
  source_candidate: v.optional(candidate),
  last_source_choice: v.optional(
    v.object({
      candidate_id: text,
      choice: v.picklist(words.SOURCE_CHOICES),
      resulting_action_id: text,
      at: time,
    }),
  ),
  action_updates: v.optional(v.array(v.object({ index: count, record: actionRecord })), []),
  pending_drop: v.optional(count, 0),
  pending_append: v.optional(v.array(v.unknown()), []),
  answers_append: v.optional(
    v.array(
      v.object({
        action_id: text,
        text: v.optional(text, ""),
        confirm_destructive: v.optional(flag, false),
        payload_sha256: text,
        at: time,
      }),
    ),
    [],
  ),
  observations_append: texts,
  known_issues_append: texts,
  uncertainties_append: texts,
});

const RESUMES = [
  "run_resumed",
  "source_refreshed",
  "source_refresh_skipped",
  "source_amended",
  "source_pinned",
] as const;

const goRecord = v.object({
  sequence: count,
  type: v.picklist([
    "run_started",
    "outcome_submitted",
    "answer_recorded",
    "action_skipped",
    "run_stopped",
    "source_candidate_created",
    ...RESUMES,
  ]),
  at: time,
  data: delta,
});

export type GoRecord = v.InferOutput<typeof goRecord>;
export type GoDelta = GoRecord["data"];
export type GoAction = v.InferOutput<typeof actionRecord>;
export type GoCandidate = v.InferOutput<typeof candidate>;

export const isResume = ({ type }: GoRecord): boolean => RESUMES.some((each) => each === type);

// Quotes inside a string are escaped, so only a real key matches.
const WIDE_INTEGER =
  /"(?:modified_unix_nano|exit_code|attempts|issue_number|comment_database_id)":\s*(-?\d+)/g;

/** An integer that a double would round becomes its digits, as a time in nanoseconds always does. */
const keepDigits = (json: string): string =>
  json.replace(WIDE_INTEGER, (member, digits: string) =>
    Number.isSafeInteger(Number(digits)) && !member.startsWith('"modified')
      ? member
      : `${member.slice(0, -digits.length)}"${digits}"`,
  );

/** The record, or else what is wrong with the line, such as "is not JSON". */
export function parseGoRecord(line: string): GoRecord | string {
  let value: unknown;
  try {
    value = JSON.parse(keepDigits(line));
  } catch {
    return "is not JSON";
  }
  const result = v.safeParse(goRecord, value, { abortEarly: true });
  if (result.success) return result.output;
  return `is not a record of the Go tool's (at ${v.getDotPath(result.issues[0]) ?? "its top level"})`;
}
