// Makes a whole Outcome of the little that `done` and `ask` are told.
import { framed } from "../../protocol/digest.ts";
import type { Activity, DestructiveRequest, Finding, Outcome, Suggestion } from "../../protocol/outcome.ts";
import { compareTargets, STATUS_OF_RESULT, scopeDigest } from "../../protocol/outcome.ts";
import { escapeControls } from "../../protocol/text.ts";
import type { Step } from "../run.ts";

const MAX_FILES_LISTED = 1000;

interface Remarks {
  summary: string;
  observations: string[];
  knownIssues: string[];
  /** Paths from the root of the worktree. */
  declaration?: { reads: string[]; writes: string[]; role: string | null };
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

export type Report = DoneReport | AskReport;

/** Of what was typed and nothing else, so that a repeat has the same digest whatever Git now says. */
export const reportDigest = (report: Report): string => framed("slipway-report/v1", JSON.stringify(report));

/** What does not fit this kind of Action, in the words of the flags. */
export function misfit({ kind }: Step, report: Report): string | undefined {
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
export function doneOutcome(step: Step, report: DoneReport, changed: string[] | undefined): Outcome {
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
    // These kinds have no place of their own for what is uncertain.
    known_issues: [...report.knownIssues, ...uncertainties.map((each) => `Uncertain: ${each}`)],
    suggested_actions: report.suggestion ? [report.suggestion] : [],
  };
}

export function askOutcome(
  step: Step,
  report: AskReport,
  ids: { request: string; superseded?: string },
): Outcome {
  const { question, environment, scope } = report;
  const request = scope && {
    request_id: ids.request,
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
      supersedes_answer_action_id: ids.superseded,
    },
  };
}
