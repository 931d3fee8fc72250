// Finishes the current Action, with an Outcome or by skipping it.
import { failure } from "../../protocol/errors.ts";
import { findViolation, type Outcome, type Submission } from "../../protocol/outcome.ts";
import type { RunEvent } from "../events.ts";
import { nextFor } from "../next.ts";
import { isActiveAnswer, isLive, type Run, type Step } from "../run.ts";
import { refusal, staleAction } from "./common.ts";
import { type RoutingFacts, routeAfter } from "./route.ts";

export interface SubmitFacts extends RoutingFacts {
  /** Recorded ahead of the Outcome, and only with it: declared files, the end of an attempt, credentials found. */
  preceding?: RunEvent[];
}

/** The Action that awaits this Outcome. Undefined for a retry: the Action already has an Outcome with this digest. */
export function stepAwaiting(run: Run, actionId: string, payloadSha256: string): Step | undefined {
  const step = run.steps.get(actionId);
  if (step?.outcome) {
    if (step.voided) throw staleAction(run);
    if (step.payloadSha256 === payloadSha256) return undefined;
    throw refusal(
      run,
      "outcome_conflict",
      `Action ${step.id} already has a different Outcome, which stands.`,
    );
  }
  if (isLive(run) && step?.voided) throw staleAction(run);
  if (run.state !== "active")
    throw refusal(run, "run_not_active", `Run ${run.id} is ${run.state} and takes no Outcome.`);
  if (!step || step !== run.current) throw staleAction(run);
  return step;
}

export function decideSubmit(
  run: Run,
  actionId: string,
  submission: Submission,
  facts: SubmitFacts,
): RunEvent[] {
  const step = stepAwaiting(run, actionId, submission.payloadSha256);
  if (!step) return [];
  const outcome = legalOutcome(run, step, submission);
  const submitted: RunEvent = {
    type: "outcome_submitted",
    outcome,
    payload_sha256: submission.payloadSha256,
  };
  return [...(facts.preceding ?? []), submitted, ...routeAfter(run, step, outcome, facts)];
}

function legalOutcome(run: Run, step: Step, { outcome, illegal }: Submission): Outcome {
  const problem = outcome ? findViolation(outcome, step) : illegal;
  if (!outcome || problem)
    throw failure("invalid_outcome", `The Outcome is not legal: ${problem}.`, nextFor(run));

  const revised = outcome.pause?.supersedes_answer_action_id;
  const answer = revised === undefined ? undefined : run.answers.get(revised);
  if (revised !== undefined && !(answer && isActiveAnswer(answer))) {
    throw refusal(
      run,
      "invalid_decision_supersession",
      "Only the Action ID of an active answer can be superseded.",
    );
  }
  return outcome;
}

export function stepToSkip(run: Run, actionId: string): Step {
  if (!isLive(run))
    throw refusal(run, "run_not_skippable", `Run ${run.id} is ${run.state} and has no Action to skip.`);
  if (run.current?.id !== actionId) throw staleAction(run);
  return run.current;
}

export function decideSkip(run: Run, actionId: string, facts: RoutingFacts): RunEvent[] {
  const step = stepToSkip(run, actionId);
  return [{ type: "action_skipped", action_id: actionId }, ...routeAfter(run, step, undefined, facts)];
}
