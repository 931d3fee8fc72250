import { MAX_BRIEF } from "../../protocol/limits.ts";
import type { Finding, Outcome } from "../../protocol/outcome.ts";
import { hasChanged, type Observation } from "../../protocol/snapshot.ts";
import { clip, splitFirstLine } from "../../protocol/text.ts";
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

// How `drive` departs from the protocol's routing: what was found wrong is mended before the Summarize.

const MAX_ITEM = 400;

export interface FixFacts {
  /** The names of the required checks that fail on the present tree. */
  failedChecks: string[];
  /** How many fix rounds the Run may have in all. */
  limit: number;
}

/** Which fix round an Action is, from 1; null if it is none. */
export const fixRoundOf = (run: Run, step: Step): number | null => run.fixRounds.indexOf(step.id) + 1 || null;

/** `events` settle the current Action of `run`. Returns them with an Implement for the Summarize, if one is due. */
export function withFixRound(run: Run, events: RunEvent[], { failedChecks, limit }: FixFacts): RunEvent[] {
  const outcome = events.find((event) => event.type === "outcome_submitted")?.outcome;
  const findings = outcome?.review?.findings ?? [];
  const followsWork = outcome?.action_kind === "review" || outcome?.action_kind === "implement";
  const round = run.fixRounds.length + 1;
  if (!followsWork || round > limit || findings.length + failedChecks.length === 0) return events;

  return events.flatMap((event): RunEvent[] => {
    if (event.type !== "action_issued" || event.kind !== "summarize") return [event];
    const { action_id } = event;
    const instruction = fixBrief(round, failedChecks, findings);
    return [
      { type: "action_issued", action_id, kind: "implement", instruction },
      { type: "fix_round_started", action_id },
    ];
  });
}

function fixBrief(round: number, failedChecks: string[], findings: Finding[]): string {
  const items = [
    ...failedChecks.map((name) => `The required check ${name} fails.`),
    ...findings.map(({ location, summary }) => `${location}: ${splitFirstLine(summary)[0].trim()}`),
  ];
  const task = `Fix round ${round}. Mend the cause of each of these, or say why it is no fault. Do not weaken a check.`;
  return clip([task, ...items.map((item) => `- ${clip(item, MAX_ITEM)}`)].join("\n"), MAX_BRIEF);
}
