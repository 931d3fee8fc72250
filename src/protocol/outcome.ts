// The Outcome that a host submits: its shape, and the rules that tie its fields to each other and to the Action.
import * as v from "valibot";
import { digest } from "./digest.ts";
import { failure, usageError } from "./errors.ts";
import {
  CONTRACT_VERSION,
  describeIssue,
  digestText,
  filledMarkdownText,
  filledPlainText,
  int64,
  markdownText,
  plainText,
  positiveInt64,
  withinBytes,
} from "./fields.ts";
import { MAX_BRIEF } from "./limits.ts";
import { type Recovery, runCommand } from "./next.ts";
import { decodeStrictJson, StrictJsonError } from "./strict-json.ts";
import { compareUtf8 } from "./text.ts";
import * as words from "./vocabulary.ts";

const REQUEST_ID = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/;

const destructiveRequest = v.strictObject({
  request_id: v.pipe(v.string(), v.regex(REQUEST_ID, "must be a lowercase UUID")),
  targets: v.pipe(
    v.array(v.strictObject({ kind: v.picklist(words.TARGET_KINDS), value: filledPlainText })),
    v.nonEmpty("must not be empty"),
  ),
  impact: filledMarkdownText,
  scope_sha256: digestText,
});

const activity = v.strictObject({
  kind: v.picklist(words.ACTIVITY_KINDS),
  command: filledMarkdownText,
  exit_code: int64,
  summary: filledMarkdownText,
});

const finding = v.strictObject({
  location: filledPlainText,
  summary: filledMarkdownText,
  detail: filledMarkdownText,
});

const suggestion = v.strictObject({
  kind: v.picklist(words.SUGGESTION_KINDS),
  brief: v.pipe(filledMarkdownText, withinBytes(MAX_BRIEF)),
});

export const outcomeSchema = v.strictObject({
  contract_version: int64,
  action_id: filledPlainText,
  action_kind: v.picklist(words.ACTION_KINDS),
  status: v.picklist(words.OUTCOME_STATUSES),
  summary: filledMarkdownText,
  observations: v.array(markdownText),
  known_issues: v.array(markdownText),
  suggested_actions: v.pipe(v.array(suggestion), v.maxLength(1, "must hold at most one suggestion")),
  pause: v.nullable(
    v.strictObject({
      reason: v.picklist(words.HOST_PAUSE_REASONS),
      question: filledMarkdownText,
      destructive_request: v.nullable(destructiveRequest),
      supersedes_answer_action_id: v.optional(filledPlainText),
    }),
  ),
  implementation: v.nullable(
    v.strictObject({
      result: v.picklist(words.IMPLEMENTATION_RESULTS),
      files_changed: v.array(plainText),
      activities: v.array(activity),
      uncertainties: v.array(markdownText),
      attempts: positiveInt64,
    }),
  ),
  review: v.nullable(
    v.strictObject({
      result: v.picklist(words.REVIEW_RESULTS),
      findings: v.array(finding),
      uncertainties: v.array(markdownText),
    }),
  ),
});

export type Outcome = Omit<v.InferOutput<typeof outcomeSchema>, "contract_version">;
export type Activity = v.InferOutput<typeof activity>;
export type Finding = v.InferOutput<typeof finding>;
export type Suggestion = v.InferOutput<typeof suggestion>;
export type DestructiveRequest = v.InferOutput<typeof destructiveRequest>;

/** A well-formed Outcome. What is `illegal` in it is reported only once the Run is known to expect one. */
export type Submission = { payloadSha256: string } & (
  | { outcome: Outcome; illegal?: undefined }
  | { outcome?: undefined; illegal: string }
);

/** Parses a host's exact bytes. `retry` is how the host can send better ones. */
export function parseSubmission(bytes: Uint8Array, retry: Recovery): Submission {
  const malformed = (problem: string) => usageError("invalid_outcome", `The Outcome ${problem}.`, retry);
  let value: unknown;
  try {
    value = decodeStrictJson(bytes);
  } catch (error) {
    throw error instanceof StrictJsonError ? malformed(error.message) : error;
  }
  if (Array.isArray(value)) throw malformed("must be an object");

  const result = v.safeParse(outcomeSchema, value, { abortEarly: true });
  // The most severe fault decides the exit code, so look for all of them, not only the first.
  const issues = result.issues?.concat(v.safeParse(outcomeSchema, shortened(value)).issues ?? []) ?? [];
  const refuse = (kind: Severity) => {
    const issue = issues.find((candidate) => severity(candidate) === kind);
    if (issue) throw malformed(`is malformed: ${describeIssue(issue)}`);
  };

  refuse("mistyped");
  if ((value as { contract_version?: unknown }).contract_version !== CONTRACT_VERSION) {
    throw failure(
      "contract_version_mismatch",
      `The Outcome's contract_version must be ${CONTRACT_VERSION}. Its host may have outdated adapters.`,
      runCommand("refresh-adapters", ["install", "--refresh"]),
    );
  }
  refuse("incomplete");

  const payloadSha256 = digest(bytes);
  if (!result.success) return { payloadSha256, illegal: describeIssue(result.issues[0]) };
  const { contract_version: _, ...outcome } = result.output;
  return { payloadSha256, outcome };
}

const ITEMS_SEARCHED = 1000;

/** `value` with only the start of each list. A report of every fault in a long one takes hundreds of megabytes. */
function shortened(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, ITEMS_SEARCHED).map(shortened);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, shortened(each)]));
}

type Severity = "mistyped" | "incomplete" | "illegal";

function severity(issue: v.BaseIssue<unknown>): Severity {
  if (issue.kind !== "schema" || (issue.type === "picklist" && typeof issue.input === "string"))
    return "illegal";
  const step = issue.path?.at(-1);
  if (step?.origin === "key") return issue.expected === "never" ? "mistyped" : "incomplete";
  const mayLookAbsent = issue.type === "array" || step?.key === "supersedes_answer_action_id";
  return issue.input === null && mayLookAbsent ? "incomplete" : "mistyped";
}

type Status = Outcome["status"];

const STATUSES: Record<words.ActionKind, Status[]> = {
  orient: ["completed", "partial", "error", "needs_input"],
  clarify: ["completed", "error", "needs_input"],
  implement: ["completed", "partial", "error", "needs_input"],
  review: ["completed", "partial", "error"],
  summarize: ["completed", "error"],
};

/** The one status that goes with each result of an Implement or a Review. */
export const STATUS_OF_RESULT = {
  applied: "completed",
  not_needed: "completed",
  partial: "partial",
  unable: "error",
  no_findings_reported: "completed",
  findings_reported: "completed",
  inconclusive: "partial",
  error: "error",
} as const satisfies Record<string, Status>;

/** The first rule that `outcome` breaks as a reply to this Action, if any. */
export function findViolation(
  outcome: Outcome,
  action: { id: string; kind: words.ActionKind },
): string | undefined {
  const { kind } = action;
  const { status, pause, implementation, review } = outcome;
  if (outcome.action_id !== action.id) return `action_id must be ${action.id}`;
  if (outcome.action_kind !== kind) return `action_kind must be ${kind}`;
  if (!STATUSES[kind].includes(status)) return `the status of ${kind} cannot be ${status}`;

  const paused = status === "needs_input";
  if (paused !== (pause !== null)) return "pause goes with the status needs_input, and only with it";
  if (outcome.suggested_actions.length > 0 && (paused || (kind !== "orient" && kind !== "clarify"))) {
    return "only an orient or clarify that does not pause can suggest an Action";
  }
  if ((kind === "implement" && !paused) !== (implementation !== null)) {
    return "implementation goes with an implement that does not pause, and only with it";
  }
  if ((kind === "review") !== (review !== null)) return "review goes with a review, and only with it";

  const result = (implementation ?? review)?.result;
  if (result && STATUS_OF_RESULT[result] !== status) {
    return `the result ${result} needs the status ${STATUS_OF_RESULT[result]}`;
  }
  if (review && status === "completed" && review.findings.length > 0 !== (result === "findings_reported")) {
    return "a completed review has findings exactly when its result is findings_reported";
  }
  return pause ? findPauseViolation(pause, kind) : undefined;
}

function findPauseViolation(
  pause: NonNullable<Outcome["pause"]>,
  kind: words.ActionKind,
): string | undefined {
  const request = pause.destructive_request;
  if (pause.supersedes_answer_action_id !== undefined && pause.reason !== "decision_required") {
    return "only a decision can supersede an answer";
  }
  if ((pause.reason === "destructive_confirmation_required") !== (request !== null)) {
    return "destructive_request goes with the reason destructive_confirmation_required, and only with it";
  }
  if (!request) return undefined;
  if (kind !== "implement") return "only an implement can ask for a destructive confirmation";
  const inOrder = request.targets.every((target, i) => {
    const previous = request.targets[i - 1];
    return !previous || compareTargets(previous, target) < 0;
  });
  if (!inOrder) return "targets must be sorted by kind and then value, as UTF-8, with no repeats";
  return request.scope_sha256 === scopeDigest(request)
    ? undefined
    : "scope_sha256 is not the digest of this scope";
}

type Target = DestructiveRequest["targets"][number];

export const compareTargets = (a: Target, b: Target): number =>
  compareUtf8(a.kind, b.kind) || compareUtf8(a.value, b.value);

export function scopeDigest({
  impact,
  request_id,
  targets,
}: Omit<DestructiveRequest, "scope_sha256">): string {
  const scope = {
    impact,
    request_id,
    scope_version: 1,
    targets: targets.map(({ kind, value }) => ({ kind, value })),
  };
  return digest(JSON.stringify(scope));
}
