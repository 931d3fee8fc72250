import type { Outcome } from "../../protocol/outcome.ts";
import { hasChanged, type Observation } from "../../protocol/snapshot.ts";
import * as briefs from "../briefs.ts";
import type { RunEvent } from "../events.ts";
import type { Run, Step } from "../run.ts";
import { snapshotDelta } from "../snapshot-delta.ts";
import type { UnmetCheck } from "../unresolved.ts";
import { DROP_SUGGESTION, issueOrPause, type NewAction } from "./common.ts";

/** What routing needs from outside. */
export interface RoutingFacts {
  nextActionId: string;
  /** Present whenever `needsObservation` says so. */
  observation?: Observation;
  /** For the next Action's brief. */
  unmetChecks?: UnmetCheck[];
}

/** Whether finishing this Action would look at Git. A Review changes nothing, so it does not. */
export function needsObservation(run: Run, actionId: string): boolean {
  return run.current?.id === actionId && run.current.kind !== "review";
}

/** What follows an Action that got `outcome`, or was skipped. Exit codes and findings play no part. */
export function route(run: Run, step: Step, outcome: Outcome | undefined, facts: RoutingFacts): RunEvent[] {
  const { nextActionId: action_id, observation } = facts;
  if (step.kind === "review") {
    return [
      issueOrPause(run, {
        action_id,
        kind: "summarize",
        instruction: briefs.summarize(run, run.treeChanged),
      }),
    ];
  }
  if (!observation) throw new Error(`Git must be observed after ${step.kind}`);

  const { snapshot, error } = observation;
  const changed = snapshot !== undefined && hasChanged(run.initialGit, snapshot);
  const observed: RunEvent = snapshot
    ? { type: "git_observed", changed, git: snapshotDelta(run.currentGit, snapshot) }
    : { type: "git_unobserved", reason: error };

  if (step.kind === "summarize") return [observed, { type: "run_ended" }];
  if (!snapshot) return [observed, { type: "run_paused", reason: "environment_unavailable" }];
  if (outcome?.pause) return [observed, { type: "run_paused", reason: outcome.pause.reason }];

  const suggested = outcome?.suggested_actions[0]?.kind;
  const action = { action_id, ...chooseAction(run, step, suggested, changed) };
  const isDropped = suggested !== undefined && (action.task_from === undefined || run.budget === 0);
  return [observed, ...(isDropped ? [DROP_SUGGESTION] : []), issueOrPause(run, action)];
}

function chooseAction(
  run: Run,
  step: Step,
  suggested: NewAction["kind"] | undefined,
  changed: boolean,
): Omit<NewAction, "action_id"> {
  // After an interruption a changed tree is likely half-done work, which must be able to go on.
  // Review is only put off: the tree will still differ when that work ends.
  const continuesWork = run.wasInterrupted && (suggested === "clarify" || suggested === "implement");
  if (run.reviewEnabled && changed && !continuesWork)
    return { kind: "review", instruction: briefs.review(run) };
  if (!suggested) return { kind: "summarize", instruction: briefs.summarize(run, changed) };
  const instruction = suggested === "summarize" && changed ? briefs.authorship(run) : undefined;
  return { kind: suggested, task_from: step.id, instruction };
}
