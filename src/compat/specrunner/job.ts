// One of SpecRunner's jobs, in the terms of slipway's reports.
import type { Measures } from "../../reports/stats/measures.ts";
import type { Entry, Ledger } from "../../reports/usage/ledger.ts";
import type { AttemptEvent, Invocation, LineageEvent, State } from "./files.ts";

export interface JobFiles {
  folder: string;
  state: State;
  attempts: AttemptEvent[];
  lineage: LineageEvent[];
  hasTornTail: boolean;
  invocations: Invocation[];
}

export interface Attempt {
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
  attempts: Attempt[];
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

const ran = ({ verdict }: Attempt): boolean => verdict !== "skipped";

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

const startOf = ({ started_at, ended_at }: Attempt): number => Date.parse(started_at ?? ended_at ?? "") || 0;

const attemptsIn = ({ steps }: State): AttemptEvent[] =>
  Object.entries(steps).flatMap(([step, attempts]) => attempts.map((attempt) => ({ ...attempt, step })));

function entriesOf({ timestamp, command, stepName, modelUsage }: Invocation): Entry[] {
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

function attemptsWithoutUsage(attempts: Attempt[], invocations: Invocation[]): number {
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
