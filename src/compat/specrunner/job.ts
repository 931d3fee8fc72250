// The format of SpecRunner's files, and a job in the terms of slipway's reports.
import * as v from "valibot";
import { tokenCount } from "../../protocol/tokens.ts";
import type { Measures } from "../../reports/stats/report.ts";
import type { Ledger, UsageEntry } from "../../reports/usage/ledger.ts";

// These files have had several generations and have many more fields. A field that no figure depends on is
// dropped if it is malformed, so that the job can still be read.
const object = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.object(entries, (issue) => (issue.received === "undefined" ? "is missing" : "must be an object"));
const list = <Item extends v.GenericSchema>(item: Item) => v.array(item, "must be a list");
const ifUsable = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.fallback(v.optional(schema), undefined);

const text = v.string("must be a string");
const time = v.pipe(
  text,
  v.isoTimestamp("must be a time, such as 2026-07-13T08:09:20Z"),
  v.check((value) => Number.isFinite(Date.parse(value)), "must be a time that exists"),
  v.transform((value) => new Date(value).toISOString()),
);
const tokens = v.message(tokenCount, "must be a whole number of tokens");

const attempt = {
  startedAt: ifUsable(time),
  endedAt: ifUsable(time),
  outcome: ifUsable(
    v.object({
      verdict: ifUsable(text),
      toolResult: ifUsable(v.object({ findings: ifUsable(v.array(v.unknown())) })),
    }),
  ),
};

export const stateFile = object({
  jobId: v.pipe(text, v.nonEmpty("must not be empty")),
  createdAt: time,
  updatedAt: ifUsable(time),
  status: text,
  step: ifUsable(text),
  branch: ifUsable(text),
  request: ifUsable(v.object({ slug: ifUsable(text) })),
  reviewers: v.nullish(list(object({ name: text })), []),
  steps: v.nullish(v.record(text, list(object(attempt)), "must be an object"), {}),
  _journal: v.optional(v.unknown()),
});

export const attemptEvent = object({ step: text, ...attempt });

const files = v.nullish(list(object({ path: text, hash: v.nullish(text, null) })), []);

export const lineageEvent = object({ step: text, ts: ifUsable(time), inputs: files, outputs: files });

const modelUsage = object({
  inputTokens: tokens,
  outputTokens: tokens,
  cacheReadInputTokens: v.nullish(tokens, 0),
  cacheCreationInputTokens: v.nullish(tokens, 0),
});

export const usageFile = object({
  commandInvocations: list(
    object({
      command: text,
      timestamp: time,
      stepName: v.nullish(text, null),
      jobId: v.nullish(text),
      modelUsage: v.nullish(v.record(text, modelUsage, "must be an object"), {}),
    }),
  ),
});

type State = v.InferOutput<typeof stateFile>;
type AttemptEvent = v.InferOutput<typeof attemptEvent>;
export type LineageEvent = v.InferOutput<typeof lineageEvent>;
type Invocation = v.InferOutput<typeof usageFile>["commandInvocations"][number];

export interface JobFiles {
  folder: string;
  state: State;
  attempts: AttemptEvent[];
  lineage: LineageEvent[];
  hasTornTail: boolean;
  invocations: Invocation[];
}

export interface JobAttempt {
  step: string;
  started_at: string | null;
  ended_at: string | null;
  verdict: string | null;
  /** How many it reported; null if it gave no list. */
  findings: number | null;
}

export interface Job {
  id: string;
  slug: string;
  state: State;
  /** In the order in which they started. */
  attempts: JobAttempt[];
  lineage: LineageEvent[];
  hasTornTail: boolean;
  ledger: Ledger;
}

const REVIEWS = ["spec-review", "code-review"];
/** Steps that call no model, so that they have no usage to lack. */
const MECHANICAL = [
  "verification",
  "delta-spec-validation",
  "bite-evidence",
  "custom-reviewers",
  "pr-create",
];

const ran = ({ verdict }: JobAttempt): boolean => verdict !== "skipped";

export const slugOfFolder = (name: string): string => name.replace(/^\d{4}-\d\d-\d\d-/, "");

export function jobOf({ folder, state, lineage, hasTornTail, ...files }: JobFiles): Job {
  const isInState = files.attempts.length === 0 && state._journal === undefined;
  const attempts = (isInState ? attemptsIn(state) : files.attempts)
    .map(({ step, startedAt, endedAt, outcome }) => ({
      step,
      started_at: startedAt ?? null,
      ended_at: endedAt ?? null,
      verdict: outcome?.verdict ?? null,
      findings: outcome?.toolResult?.findings?.length ?? null,
    }))
    .sort((a, b) => startOf(a) - startOf(b));
  // A slug that is used again shares its usage file with the earlier job.
  const invocations = files.invocations.filter(({ jobId }) => (jobId ?? state.jobId) === state.jobId);
  return {
    id: state.jobId,
    slug: state.request?.slug || slugOfFolder(folder),
    state,
    attempts,
    lineage,
    hasTornTail,
    ledger: {
      entries: invocations.flatMap(entriesOf),
      actionsWithoutUsage: attemptsWithoutUsage(attempts, invocations),
      unreadableLines: 0,
      gaps: [],
    },
  };
}

const startOf = ({ started_at, ended_at }: JobAttempt): number =>
  Date.parse(started_at ?? ended_at ?? "") || 0;

const attemptsIn = ({ steps }: State): AttemptEvent[] =>
  Object.entries(steps).flatMap(([step, attempts]) => attempts.map((attempt) => ({ ...attempt, step })));

function entriesOf({ timestamp, command, stepName, modelUsage }: Invocation): UsageEntry[] {
  return Object.entries(modelUsage).map(([model, used]) => ({
    at: timestamp,
    command,
    basis: "reported",
    actionId: null,
    step: stepName,
    agent: null,
    model,
    tokens: {
      input: Math.max(used.inputTokens - (model.startsWith("gpt-") ? used.cacheReadInputTokens : 0), 0),
      output: used.outputTokens,
      cache_read: used.cacheReadInputTokens,
      cache_write_5m: used.cacheCreationInputTokens,
      cache_write_1h: 0,
    },
  }));
}

function attemptsWithoutUsage(attempts: JobAttempt[], invocations: Invocation[]): number {
  const counted = invocations.filter(({ modelUsage }) => Object.keys(modelUsage).length > 0);
  const countedBy = Map.groupBy(counted, ({ stepName }) => stepName);
  const paid = attempts.filter((attempt) => ran(attempt) && !MECHANICAL.includes(attempt.step));
  return Map.groupBy(paid, ({ step }) => step)
    .entries()
    .reduce((sum, [step, { length }]) => sum + Math.max(length - (countedBy.get(step)?.length ?? 0), 0), 0);
}

export function measureJob({ id, slug, state, attempts, ledger }: Job): Measures {
  const reviews = new Set([...REVIEWS, ...state.reviewers.map(({ name }) => name)]);
  const start = attempts.find((attempt) => attempt.started_at)?.started_at;
  const end = attempts
    .flatMap((attempt) => attempt.ended_at ?? [])
    .sort()
    .at(-1);
  const findings = attempts.flatMap((attempt) => attempt.findings ?? []);
  return {
    id,
    slug,
    createdAt: state.createdAt,
    state: state.status,
    durationMs: start && end && start <= end ? Date.parse(end) - Date.parse(start) : null,
    // Its files do not say when it was waiting for a person.
    activeMs: null,
    convergence:
      attempts.length > 0 ? attempts.filter((each) => reviews.has(each.step) && ran(each)).length : null,
    outcome: {
      checks: null,
      findings: findings.length > 0 ? findings.reduce((sum, count) => sum + count) : null,
      unfinished: null,
    },
    ledger,
  };
}
