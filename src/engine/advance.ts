// The protocol's commands that settle a Run's current Action.

import type { Submission } from "../protocol/outcome.ts";
import { attestedStep, withAttestation } from "../run/attestation.ts";
import { withAnnex } from "../run/decide/annex.ts";
import { type AnswerCommand, answerDigest, decideAnswer, wastedConfirmation } from "../run/decide/answer.ts";
import { needsObservation, type RoutingFacts } from "../run/decide/route.ts";
import { decideSkip } from "../run/decide/skip.ts";
import { decideStop } from "../run/decide/stop.ts";
import { decideSubmit, stepAwaiting } from "../run/decide/submit.ts";
import type { RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { redacted, screenOutcome, withFindings } from "./credentials.ts";
import { mutate } from "./mutate.ts";
import type { Repository } from "./repository.ts";
import { unmetChecksNow } from "./unmet-checks.ts";

export async function routingFacts(
  repository: Repository,
  run: Run,
  actionId: string,
): Promise<RoutingFacts> {
  const leadsOn = run.current?.id === actionId && run.current.kind !== "summarize";
  const [observation, unmetChecks] = await Promise.all([
    needsObservation(run, actionId) ? repository.worktree.observe() : undefined,
    leadsOn ? unmetChecksNow(repository, run) : undefined,
  ]);
  return { nextActionId: repository.newId(), observation, unmetChecks };
}

/** `decideSubmit`, with credentials taken out of the Outcome. */
export async function outcomeEvents(
  run: Run,
  actionId: string,
  submission: Submission,
  gathering: RoutingFacts | Promise<RoutingFacts>,
): Promise<RunEvent[]> {
  if (!submission.outcome) return decideSubmit(run, actionId, submission, await gathering);
  const [facts, { clean, findings }] = await Promise.all([gathering, screenOutcome(submission.outcome)]);
  return withFindings(findings, decideSubmit(run, actionId, { ...submission, outcome: clean }, facts));
}

export function submitOutcome(
  repository: Repository,
  runId: string,
  actionId: string,
  submission: Submission,
): Promise<Run> {
  return mutate(repository, runId, async (run) => {
    if (!stepAwaiting(run, actionId, submission.payloadSha256)) return { events: [] };
    return {
      events: await outcomeEvents(run, actionId, submission, routingFacts(repository, run, actionId)),
    };
  });
}

export function skipAction(repository: Repository, runId: string, actionId: string): Promise<Run> {
  return mutate(repository, runId, async (run) => ({
    events: decideSkip(run, actionId, await routingFacts(repository, run, actionId)),
  }));
}

export type Answer = Pick<AnswerCommand, "text" | "scope">;

/** `decideAnswer`, with credentials taken out of the text. */
export async function answerEvents(
  repository: Repository,
  run: Run,
  actionId: string,
  answer: Answer,
): Promise<RunEvent[]> {
  const { clean: text, findings } = await redacted("answer", answer.text);
  const command = { ...answer, actionId, text, payloadSha256: answerDigest({ ...answer, actionId }) };
  const events = decideAnswer(run, command, repository.newId());
  const orients = events.some((event) => event.type === "action_issued" && event.kind === "orient");
  const now = orients && attestedStep(run) ? (await repository.worktree.observe()).snapshot : undefined;
  const checks = orients ? await unmetChecksNow(repository, run) : [];
  return withFindings(findings, withAnnex(run, withAttestation(run, events, now), checks));
}

export async function answerPause(
  repository: Repository,
  runId: string,
  { actionId, ...answer }: Answer & { actionId: string },
): Promise<Run> {
  const answered = await mutate(repository, runId, async (run) => ({
    events: await answerEvents(repository, run, actionId, answer),
  }));
  const wasted = wastedConfirmation(answered, answer);
  if (wasted) throw wasted;
  return answered;
}

export const stopRun = (repository: Repository, runId: string): Promise<Run> =>
  mutate(repository, runId, (run) => ({ events: decideStop(run) }));
