// What the decisions share. Each decision is a pure function from a Run and a command to events;
// IDs and Git observations arrive as arguments. No events means that the command was a retry.
import { type FailureCode, failure, type SlipwayError } from "../../protocol/errors.ts";
import type { Next } from "../../protocol/next.ts";
import { hasTrait } from "../events/traits.ts";
import type { RunEvent } from "../events.ts";
import { nextFor } from "../next.ts";
import type { Run, Step } from "../run.ts";

export function refusal(
  run: Run,
  code: FailureCode,
  message: string,
  next: Next = nextFor(run),
): SlipwayError {
  return failure(code, message, next, { run_id: run.id, state: run.state });
}

export function staleAction(run: Run): SlipwayError {
  const now = run.current
    ? `The current one is ${run.current.id} (${run.current.kind}).`
    : "There is no current one.";
  return refusal(run, "stale_action", `That Action is not the one that Run ${run.id} is waiting for. ${now}`);
}

export const alreadyEnded = (run: Run): SlipwayError =>
  refusal(
    run,
    "run_already_ended",
    `Run ${run.id} has ended, which is final. Start a new Run, or go on from it: slipway fork ${run.id}`,
  );

export const BUDGET_PAUSE: RunEvent = { type: "run_paused", reason: "budget_exhausted" };
export const DROP_SUGGESTION: RunEvent = { type: "suggestion_dropped" };

export function voidCurrent({ current }: Run): RunEvent[] {
  return current ? [{ type: "action_voided", action_id: current.id }] : [];
}

/** The events that void the current Action and drop the pending suggestion, if there are any. */
export function abandonWork(run: Run): RunEvent[] {
  return [...voidCurrent(run), ...(run.suggestion ? [DROP_SUGGESTION] : [])];
}

// The rest of this file finds the Action that `done`, `ask`, `answer` or `skip` means, given an ID prefix or nothing.

type Records = readonly { events: readonly RunEvent[] }[];

/** The events of the last command that advanced the Run, such as `done` or `resume`, but not `check`. */
export const lastMove = (records: Records): readonly RunEvent[] =>
  records.findLast(({ events }) => events.some(({ type }) => hasTrait(type, "moves")))?.events ?? [];

export const stepsStartingWith = (run: Run, prefix: string): Step[] =>
  [...run.steps.values()].filter(({ id }) => id.startsWith(prefix));

export function stepNamed(run: Run, prefix: string): Step {
  const [step, ...others] = stepsStartingWith(run, prefix);
  if (step && others.length === 0) return step;
  const problem = step ? "more than one Action" : "no Action";
  throw refusal(run, "stale_action", `Run ${run.id} has ${problem} whose ID starts with ${prefix}.`);
}

/**
 * The ID of the Action that starts with `prefix`. Without a prefix, the current Action's, or "" if there is none. The
 * exception is a retry of the last command: `repeats` recognises that command's event and returns its Action's ID.
 */
export function addressedAction(
  run: Run,
  records: Records,
  prefix: string | undefined,
  repeats: (event: RunEvent) => string | false,
): string {
  if (prefix !== undefined) return stepNamed(run, prefix).id;
  return lastMove(records).map(repeats).find(Boolean) || (run.current?.id ?? "");
}
