// The protocol's commands that settle a Run's current Action.

import * as v from "valibot";
import { failure } from "../protocol/errors.ts";
import { CONTRACT_VERSION, describeIssue } from "../protocol/fields.ts";
import { type Outcome, outcomeSchema, type Submission } from "../protocol/outcome.ts";
import { changedPaths, type Observation } from "../protocol/snapshot.ts";
import { escapeControls, sortedSet } from "../protocol/text.ts";
import { attestedStep, withAttestation } from "../run/attestation.ts";
import { addressedAction, lastMove, stepNamed } from "../run/decide/address.ts";
import { withAnnex } from "../run/decide/annex.ts";
import { type AnswerCommand, answerDigest, decideAnswer, wastedConfirmation } from "../run/decide/answer.ts";
import { refusal } from "../run/decide/common.ts";
import { askOutcome, doneOutcome, misfit, type Report, reportDigest } from "../run/decide/report.ts";
import type { ResumeCommand } from "../run/decide/resume.ts";
import { needsObservation, type RoutingFacts } from "../run/decide/route.ts";
import { decideStop } from "../run/decide/stop.ts";
import { decideSkip, decideSubmit, stepAwaiting } from "../run/decide/submit.ts";
import type { RunEvent } from "../run/events.ts";
import { nextFor } from "../run/next.ts";
import type { Candidate, Run, Step } from "../run/run.ts";
import { redacted, screenOutcome, withFindings } from "./credentials.ts";
import { unmetChecksNow } from "./facts.ts";
import type { History } from "./load.ts";
import { type Decision, mutate } from "./mutate.ts";
import type { Repository } from "./repository.ts";
import { pathsChangedSince, resumeDecision } from "./resume.ts";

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

// `done`, `ask`, `answer`, `skip` and `resume`: the protocol's decisions, for a caller who names less.

export interface Address {
  runId: string;
  /** The start of an Action's ID. */
  action: string | undefined;
}

export interface Moved {
  run: Run;
  /** The command had been carried out before, and recorded nothing this time. */
  isRetry: boolean;
}

async function move(
  repository: Repository,
  runId: string,
  decide: (run: Run, records: History["records"]) => Promise<Decision>,
): Promise<Moved> {
  let isRetry = false;
  const run = await mutate(repository, runId, async (...history) => {
    const decision = await decide(...history);
    isRetry = decision.events.length === 0;
    return decision;
  });
  return { run, isRetry };
}

/** Lets a caller put other events in place of those that a report led to. `run` is as it was before them. */
export type Reroute = (run: Run, events: RunEvent[]) => RunEvent[];

export function reportOn(
  repository: Repository,
  { runId, action }: Address,
  report: Report,
  reroute: Reroute = (_, events) => events,
): Promise<Moved> {
  const payloadSha256 = reportDigest(report);
  const repeats = (event: RunEvent) =>
    event.type === "outcome_submitted" && event.payload_sha256 === payloadSha256 && event.outcome.action_id;
  return move(repository, runId, async (run, records) => {
    const actionId = addressedAction(run, records, action, repeats);
    // Whoever asked a question does not think of that as the Action's Outcome.
    const { current } = run;
    if (current?.id === actionId && current.outcome?.pause && current.payloadSha256 !== payloadSha256)
      throw refusal(run, "run_not_active", `Run ${run.id} is paused, and its question is still open.`);
    const step = stepAwaiting(run, actionId, payloadSha256);
    if (!step) return { events: [] };
    const refuse = (problem: string) =>
      failure("invalid_outcome", `The current Action is ${step.kind}: ${problem}.`, nextFor(run));
    const problem = misfit(step, report);
    if (problem) throw refuse(problem);

    const facts = await routingFacts(repository, run, step.id);
    const outcome = await outcomeOf(repository, run, step, report, facts.observation);
    const { issues } = v.safeParse(outcomeSchema, { contract_version: CONTRACT_VERSION, ...outcome });
    if (issues) throw refuse(describeIssue(issues[0]));
    const events = reroute(run, await outcomeEvents(run, step.id, { payloadSha256, outcome }, facts));
    if (!report.declaration) return { events };
    const { declareFiles } = await import("./facts.ts");
    return { events: [await declareFiles(repository, run, report.declaration), ...events] };
  });
}

async function outcomeOf(
  repository: Repository,
  run: Run,
  step: Step,
  report: Report,
  observation: Observation | undefined,
): Promise<Outcome> {
  if ("question" in report) {
    const superseded = report.supersedes === undefined ? undefined : stepNamed(run, report.supersedes).id;
    return askOutcome(step, report, { request: repository.newId(), superseded });
  }
  const snapshot = step.kind === "implement" ? observation?.snapshot : undefined;
  const sinceStart = snapshot && (await pathsChangedSince(repository, run.initialGit, snapshot));
  if (!snapshot || !sinceStart) return doneOutcome(step, report, undefined);
  // What an interrupted Implement changed has no Outcome, so it counts for the next one.
  const reported = new Set(
    run.steps.values().flatMap((each) => each.outcome?.implementation?.files_changed ?? []),
  );
  const unreported = sinceStart.filter((path) => !reported.has(escapeControls(path)));
  return doneOutcome(step, report, sortedSet([...unreported, ...changedPaths(run.currentGit, snapshot)]));
}

export async function answerOn(
  repository: Repository,
  { runId, action }: Address,
  answer: Answer,
): Promise<Moved> {
  const repeats = (event: RunEvent) =>
    event.type === "answer_recorded" &&
    event.payload_sha256 === answerDigest({ ...answer, actionId: event.action_id }) &&
    event.action_id;
  const moved = await move(repository, runId, async (run, records) => ({
    events: await answerEvents(repository, run, addressedAction(run, records, action, repeats), answer),
  }));
  const wasted = wastedConfirmation(moved.run, answer);
  if (wasted) throw wasted;
  return moved;
}

export function skipOn(repository: Repository, { runId, action }: Address): Promise<Moved> {
  const repeats = (event: RunEvent) => event.type === "action_skipped" && event.action_id;
  return move(repository, runId, async (run, records) => {
    const actionId = addressedAction(run, records, action, repeats);
    if (run.steps.get(actionId)?.skipped) return { events: [] };
    return { events: decideSkip(run, actionId, await routingFacts(repository, run, actionId)) };
  });
}

export function resumeOn(repository: Repository, runId: string, command: ResumeCommand): Promise<Moved> {
  return move(repository, runId, async (run, records) =>
    repeatsResume(run, lastMove(records), command)
      ? { events: [] }
      : resumeDecision(repository, run, command),
  );
}

/** A repeated source choice is not seen here: the protocol's own rules take it for a retry. */
function repeatsResume(run: Run, last: readonly RunEvent[], { budget, source }: ResumeCommand): boolean {
  const offered = last.find((event) => event.type === "candidate_offered");
  if (offered) return source?.kind === "refresh" && revisionOf(source.fetched) === revisionOf(offered);
  const resumed = last.find((event) => event.type === "run_resumed");
  if (!resumed || (budget !== undefined && budget !== resumed.budget)) return false;
  if (!source || !run.source) return !source && !run.source;
  if (source.kind === "refresh")
    return source.fetched.catalog?.source_revision === run.source.catalog.source_revision;
  return source.kind === "use_pinned";
}

const revisionOf = ({ catalog, fault }: Pick<Candidate, "catalog" | "fault">) =>
  catalog?.source_revision ?? fault?.observation_sha256;
