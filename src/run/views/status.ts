// A Run as the protocol shows it: in `status`, in a listing, and in the reply to a command that changed it.
import { CONTRACT_VERSION, jsonInteger } from "../../protocol/fields.ts";
import { MAX_CONTENT_HASHED } from "../../protocol/limits.ts";
import type { Activity, Outcome } from "../../protocol/outcome.ts";
import type { Snapshot } from "../../protocol/snapshot.ts";
import { compareUtf8, plural } from "../../protocol/text.ts";
import { inspectInItsWorkspace, nextFor } from "../next.ts";
import {
  type Answer,
  isActiveAnswer,
  pendingDestructiveRequest,
  type ResumeResult,
  type Run,
  type Step,
} from "../run.ts";
import { actionView, grantView } from "./action.ts";
import { candidateView, sourceView } from "./source.ts";
import { finalSummary } from "./summary.ts";

const MAX_OBSERVATIONS = 128;

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

function identityView(run: Run) {
  return {
    contract_version: CONTRACT_VERSION,
    id: run.id,
    goal: run.goal,
    workspace: run.workspace.worktree_root,
    workspace_identity: run.workspace,
    state: run.state,
    created_at: run.createdAt,
  };
}

/** All that a listing shows of a Run in another worktree. */
export function stubView(run: Run) {
  return { ...identityView(run), workspace_foreign: true, next: inspectInItsWorkspace(run, run.id) };
}

/** The protocol's `runStatus`. `actions` is an iterator, since each one repeats the goal and a context. */
export function statusView(run: Run) {
  const { current, suggestion } = run;
  return {
    ...identityView(run),
    updated_at: run.updatedAt,
    pause_reason: run.pauseReason,
    review_enabled: run.reviewEnabled,
    review_pending: run.reviewPending,
    initial_budget: run.initialBudget,
    remaining_budget: run.budget,
    initial_git: snapshotView(run.initialGit),
    current_git: snapshotView(run.currentGit),
    final_git_observed: run.finalGitObserved,
    pinned_source: run.source && sourceView(run.source),
    source_candidate: run.candidate && candidateView(run.candidate),
    last_source_choice: [...run.choices.values()].at(-1),
    last_resume_result: run.lastResume,
    current_action: current && actionView(run, current),
    actions: run.steps.values().map((step) => stepView(run, step)),
    pending_actions: suggestion && [{ kind: suggestion.kind, brief: suggestion.brief }],
    answers: unlessEmpty([...run.answers.values()].map(answerView)),
    observations: unlessEmpty(lastObservations(run.observations)),
    known_issues: unlessEmpty(run.knownIssues),
    uncertainties: unlessEmpty(run.uncertainties),
    activities: unlessEmpty(run.activities.map(activityView)),
    summary: finalSummary(run),
    pending_destructive_request: pendingDestructiveRequest(run),
    destructive_grant: run.state === "active" && current?.grant ? grantView(current.grant) : undefined,
    next: nextFor(run),
  };
}

function lastObservations(all: string[]): string[] {
  const omitted = all.length - MAX_OBSERVATIONS;
  return omitted > 0 ? [`[${plural(omitted, "earlier observation")} omitted]`, ...all.slice(omitted)] : all;
}

function stepView(run: Run, step: Step) {
  return {
    action: actionView(run, step),
    outcome: step.outcome && outcomeView(step.outcome),
    outcome_payload_sha256: step.payloadSha256,
    review_projection:
      step.skipped && step.kind === "review"
        ? { result: "not_run", findings: [], uncertainties: [] }
        : undefined,
    voided: step.voided || undefined,
    skipped: step.skipped || undefined,
  };
}

function outcomeView(outcome: Outcome) {
  const { implementation } = outcome;
  return {
    contract_version: CONTRACT_VERSION,
    ...outcome,
    implementation: implementation && {
      ...implementation,
      activities: implementation.activities.map(activityView),
      attempts: jsonInteger(implementation.attempts),
    },
  };
}

const activityView = (activity: Activity) => ({ ...activity, exit_code: jsonInteger(activity.exit_code) });

function answerView(answer: Answer) {
  const { step, confirmed } = answer;
  return {
    action_id: step.id,
    text: answer.text,
    confirm_destructive: confirmed,
    scope_sha256: confirmed ? step.outcome?.pause?.destructive_request?.scope_sha256 : undefined,
    payload_sha256: answer.payloadSha256,
    source_revision: step.source?.catalog.source_revision,
    requirements_revision: step.source?.catalog.requirements_revision,
    active: isActiveAnswer(answer),
    superseded_by: answer.superseded?.by,
    at: answer.at,
  };
}

function snapshotView({ totals, paths }: Snapshot) {
  const { content_digest, stat_digest, nested_limit_exceeded, ...protocolFields } = totals;
  const entries = [...paths.values()].sort((a, b) => compareUtf8(a.path, b.path));
  return {
    version: 1,
    ...protocolFields,
    content_byte_limit: MAX_CONTENT_HASHED,
    dirty_files: entries.map(({ path }) => path),
    path_observations: entries.map(({ stamp, modified_unix_nano, ...entry }) => ({
      ...entry,
      modified_unix_nano: modified_unix_nano && jsonInteger(modified_unix_nano),
    })),
  };
}

/** The protocol's `protocolState`: what every mutation prints. */
export function replyView(run: Run, resumed?: ResumeResult) {
  return {
    contract_version: CONTRACT_VERSION,
    run_id: run.id,
    state: run.state,
    pause_reason: run.pauseReason,
    summary: finalSummary(run),
    action: run.current && actionView(run, run.current),
    next: nextFor(run),
    pinned_source: run.source && sourceView(run.source),
    source_candidate: run.candidate && candidateView(run.candidate),
    resume_operation: resumed?.operation,
    budget_applied: resumed?.budget_applied,
  };
}
