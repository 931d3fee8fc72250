// Builds a complete Outcome from the few flags that `done` and `ask` are given.

import * as v from "valibot";
import { framed } from "../../protocol/digest.ts";
import { failure } from "../../protocol/errors.ts";
import { CONTRACT_VERSION, describeIssue } from "../../protocol/fields.ts";
import {
  type Activity,
  compareTargets,
  type DestructiveRequest,
  type Finding,
  type Outcome,
  outcomeSchema,
  STATUS_OF_RESULT,
  type Suggestion,
  scopeDigest,
} from "../../protocol/outcome.ts";
import { changedPaths, type Snapshot } from "../../protocol/snapshot.ts";
import { escapeControls, sortedSet } from "../../protocol/text.ts";
import { nextFor } from "../next.ts";
import type { Run, Step } from "../run.ts";
import { refusal, stepNamed } from "./common.ts";
import { stepAwaiting } from "./submit.ts";

const MAX_FILES_LISTED = 1000;

/** The files that an agent says an Action reads and writes, as paths from the root of the worktree. */
export interface Declaration {
  reads: string[];
  writes: string[];
  role: string | null;
}

interface Remarks {
  summary: string;
  observations: string[];
  knownIssues: string[];
  declaration?: Declaration;
}

export interface DoneReport extends Remarks {
  /** Absent for the ordinary result. */
  result?: "partial" | "failed" | "not-needed";
  suggestion?: Suggestion;
  findings: Finding[];
  activities: Activity[];
  uncertainties: string[];
  attempts?: number;
}

export interface AskReport extends Remarks {
  question: string;
  environment: boolean;
  scope?: Pick<DestructiveRequest, "targets" | "impact">;
  /** The start of the ID of the Action whose answer this question reopens. */
  supersedes?: string;
}

export type StepReport = DoneReport | AskReport;

/** Covers only the command's arguments, so that a retry has the same digest even if the worktree has changed. */
export const reportDigest = (report: StepReport): string =>
  framed("slipway-report/v1", JSON.stringify(report));

/** Why the report is not valid for this kind of Action, worded in terms of the command's flags; undefined if it is. */
export function reportProblem({ kind }: Step, report: StepReport): string | undefined {
  if ("question" in report) {
    if (kind === "review" || kind === "summarize") return "it cannot pause: report what is open with done";
    return report.scope && kind !== "implement" ? "--destructive goes with an implement" : undefined;
  }
  const { result, suggestion, findings, activities, attempts } = report;
  if (suggestion && kind !== "orient" && kind !== "clarify") return "--then goes with an orient or a clarify";
  if (findings.length > 0 && kind !== "review") return "--finding goes with a review";
  if (kind !== "implement" && (activities.length > 0 || attempts !== undefined || result === "not-needed"))
    return "--activity, --attempts and --not-needed go with an implement";
  if (result === "partial" && (kind === "clarify" || kind === "summarize")) return "it cannot be --partial";
  return undefined;
}

const invalidReport = (run: Run, step: Step, problem: string) =>
  failure("invalid_outcome", `The current Action is ${step.kind}: ${problem}.`, nextFor(run));

/** The Action that awaits this report, or undefined if it has it already. */
export function stepAwaitingReport(
  run: Run,
  actionId: string,
  report: StepReport,
  digest: string,
): Step | undefined {
  // A question is stored as an Outcome, but `outcome_conflict` would confuse the agent that asked it. Say that the Run
  // is paused instead.
  const { current } = run;
  if (current?.id === actionId && current.outcome?.pause && current.payloadSha256 !== digest)
    throw refusal(run, "run_not_active", `Run ${run.id} is paused, and its question is still open.`);
  const step = stepAwaiting(run, actionId, digest);
  const problem = step && reportProblem(step, report);
  if (problem) throw invalidReport(run, step, problem);
  return step;
}

interface ReportFacts {
  /** For a destructive request. */
  requestId: string;
  /** The worktree after an Implement, and what has changed since the Run started. Absent if Git could not say. */
  snapshot?: Snapshot;
  changedSinceStart?: string[];
}

export function reportedOutcome(run: Run, step: Step, report: StepReport, facts: ReportFacts): Outcome {
  const outcome =
    "question" in report
      ? askOutcome(run, step, report, facts.requestId)
      : doneOutcome(step, report, filesChanged(run, facts));
  const { issues } = v.safeParse(outcomeSchema, { contract_version: CONTRACT_VERSION, ...outcome });
  if (issues) throw invalidReport(run, step, describeIssue(issues[0]));
  return outcome;
}

function filesChanged(run: Run, { snapshot, changedSinceStart }: ReportFacts): string[] | undefined {
  if (!snapshot || !changedSinceStart) return undefined;
  // What an interrupted Implement changed has no Outcome, so it counts for the next one.
  const reported = new Set(
    run.steps.values().flatMap((each) => each.outcome?.implementation?.files_changed ?? []),
  );
  const unreported = changedSinceStart.filter((path) => !reported.has(escapeControls(path)));
  return sortedSet([...unreported, ...changedPaths(run.currentGit, snapshot)]);
}

function plainOutcome(step: Step, report: Remarks, status: Outcome["status"]): Outcome {
  return {
    action_id: step.id,
    action_kind: step.kind,
    status,
    summary: report.summary,
    observations: report.observations,
    known_issues: report.knownIssues,
    suggested_actions: [],
    pause: null,
    implementation: null,
    review: null,
  };
}

/** `changed` is what Git saw change during an Implement; undefined if it could not say. */
function doneOutcome(step: Step, report: DoneReport, changed: string[] | undefined): Outcome {
  const { findings, activities, uncertainties, attempts = 1 } = report;
  const pick = <T>(ordinary: T, partial: T, failed: T): T =>
    report.result === "partial" ? partial : report.result === "failed" ? failed : ordinary;

  if (step.kind === "implement") {
    const result = pick(
      report.result === "not-needed" ? "not_needed" : "applied",
      "partial",
      "unable" as const,
    );
    const files_changed = (changed ?? []).slice(0, MAX_FILES_LISTED).map(escapeControls);
    const unlisted = [
      ...(changed ? [] : ["Git could not say which files changed."]),
      ...(changed && changed.length > MAX_FILES_LISTED
        ? [`${changed.length} files changed; the first ${MAX_FILES_LISTED} are listed.`]
        : []),
    ];
    return {
      ...plainOutcome(step, report, STATUS_OF_RESULT[result]),
      implementation: {
        result,
        files_changed,
        activities,
        uncertainties: [...uncertainties, ...unlisted],
        attempts,
      },
    };
  }
  if (step.kind === "review") {
    const result = pick(
      findings.length > 0 ? "findings_reported" : "no_findings_reported",
      "inconclusive",
      "error" as const,
    );
    return {
      ...plainOutcome(step, report, STATUS_OF_RESULT[result]),
      review: { result, findings, uncertainties },
    };
  }
  return {
    ...plainOutcome(step, report, pick("completed", "partial", "error" as const)),
    // An Orient, Clarify or Summarize has no field for uncertainties, so they are stored as known issues.
    known_issues: [...report.knownIssues, ...uncertainties.map((each) => `Uncertain: ${each}`)],
    suggested_actions: report.suggestion ? [report.suggestion] : [],
  };
}

function askOutcome(run: Run, step: Step, report: AskReport, requestId: string): Outcome {
  const { question, environment, scope, supersedes } = report;
  const request = scope && {
    request_id: requestId,
    targets: scope.targets
      .toSorted(compareTargets)
      .filter((each, i, all) => i === 0 || compareTargets(each, all[i - 1] ?? each) !== 0),
    impact: scope.impact,
  };
  return {
    ...plainOutcome(step, report, "needs_input"),
    pause: {
      reason: request
        ? "destructive_confirmation_required"
        : environment
          ? "environment_unavailable"
          : "decision_required",
      question,
      destructive_request: request ? { ...request, scope_sha256: scopeDigest(request) } : null,
      supersedes_answer_action_id: supersedes === undefined ? undefined : stepNamed(run, supersedes).id,
    },
  };
}
