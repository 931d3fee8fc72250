import { failure } from "../../protocol/errors.ts";
import type { Outcome, Submission } from "../../protocol/outcome.ts";
import { findIllegality } from "../../protocol/outcome.ts";
import type { RunEvent } from "../events.ts";
import { nextFor } from "../next.ts";
import { isActiveAnswer, isLive, type Run, type Step } from "../run.ts";
import { withAnnex } from "./annex.ts";
import { refusal, staleAction } from "./common.ts";
import { type RoutingFacts, route } from "./route.ts";

/** The Action that awaits this Outcome, or undefined if it already has these very bytes. */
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
  facts: RoutingFacts,
): RunEvent[] {
  const step = stepAwaiting(run, actionId, submission.payloadSha256);
  if (!step) return [];
  const outcome = legalOutcome(run, step, submission);
  const submitted: RunEvent = {
    type: "outcome_submitted",
    outcome,
    payload_sha256: submission.payloadSha256,
  };
  return withAnnex(run, [submitted, ...route(run, step, outcome, facts)], facts.unmetChecks);
}

function legalOutcome(run: Run, step: Step, { outcome, illegal }: Submission): Outcome {
  const problem = outcome ? findIllegality(outcome, step) : illegal;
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

export function decideSkip(run: Run, actionId: string, facts: RoutingFacts): RunEvent[] {
  if (!isLive(run))
    throw refusal(run, "run_not_skippable", `Run ${run.id} is ${run.state} and has no Action to skip.`);
  if (run.current?.id !== actionId) throw staleAction(run);
  const routed = route(run, run.current, undefined, facts);
  return withAnnex(run, [{ type: "action_skipped", action_id: actionId }, ...routed], facts.unmetChecks);
}
