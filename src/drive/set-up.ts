// Finds or starts a Run, and makes it ready for `drive`. Every refusal and every question comes before the
// first change.

import { allowChecks } from "../engine/checks.ts";
import { readRun } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { LIVE, RESUMABLE, selectRun } from "../engine/select.ts";
import { type StartRequest, startRun } from "../engine/start.ts";
import { recordUsage } from "../engine/usage/record.ts";
import type { RelocationPlan } from "../recovery/relocate.ts";
import type { Check } from "../run/decide/check.ts";
import { generationsOf } from "../run/generations.ts";
import type { DriveOptions, DriveSetup } from "./conversation.ts";
import { identified, workingGeneration } from "./generations.ts";
import {
  agentNamed,
  agentRequired,
  type HeadlessAgent,
  type LaunchPlan,
  type Placement,
  planMove,
  planStart,
  requireAgent,
} from "./plan.ts";
import { prepare } from "./prepare.ts";
import { hasConsent, requireCommands, requiredChecks } from "./required-checks.ts";
import { costRefusal, requirePrice } from "./spending.ts";

type CheckCommand = Pick<Check, "name" | "argv">;

/** How the person is asked for what the request does not already allow. */
export interface DriveConsent {
  /** Throws unless they agree that these commands may run. */
  requireForChecks(checks: CheckCommand[]): void | Promise<void>;
  /** Whether an agent that has no sandbox may run any command. */
  allowsShell(agent: string): boolean | Promise<boolean>;
}

export interface DriveRequest {
  /** Without it, the agent that last worked on the Run. */
  agent: string | undefined;
  placement: Placement;
  options: DriveOptions;
  allowChecks: boolean;
  consent: DriveConsent;
  /** Its functions are called once the agent is known to exist, since they may read input or fetch an Issue. */
  target: NewRun | ExistingRun;
}

interface NewRun {
  readStart(): Promise<[Repository, StartRequest]>;
}

interface ExistingRun {
  repository(): Promise<Repository>;
  reference: string | undefined;
  newConversation: boolean;
}

/** The caller disposes of `claimed`. */
export async function setUpDrive(request: DriveRequest): Promise<DriveSetup> {
  const { target } = request;
  const agent = request.agent === undefined ? undefined : await agentNamed(request.agent, "headless");
  const { plan, move, options } = await ("readStart" in target
    ? startNew(target, agent, request)
    : planExisting(target, agent, request));

  using held = new DisposableStack();
  const claimed = held.use(await prepare(plan, move));
  const { repository, run } = claimed;
  const checks = hasConsent(run) ? [] : requiredChecks(run);
  if (checks.length > 0)
    claimed.run = await allowChecks(repository, run.id, checks, request.allowChecks ? "flag" : "prompt");
  // Tokens that a killed driver or a session used are recorded now, or they would be charged to the next call.
  if (generationsOf(run).some(({ hasBegun }) => hasBegun))
    claimed.run = (await recordUsage(repository, run.id, { command: "drive" })).run;
  held.move();
  return { plan, claimed, options };
}

interface ApprovedPlan {
  plan: LaunchPlan<HeadlessAgent>;
  move: RelocationPlan;
  options: DriveOptions;
}

async function startNew(
  target: NewRun,
  agent: HeadlessAgent | undefined,
  request: DriveRequest,
): Promise<ApprovedPlan> {
  const { placement } = request;
  if (!agent) throw agentRequired("headless");
  await requireAgent(agent, placement);
  const [repository, start] = await target.readStart();
  const options = await obtainConsent(request, agent, requireCommands(start.settings));
  const { run, claim } = await startRun(repository, start);
  claim.finish();
  const plan = await planStart(repository, run, agent, "new", placement);
  return { plan, move: await planMove(repository, plan, placement), options };
}

async function planExisting(
  target: ExistingRun,
  named: HeadlessAgent | undefined,
  request: DriveRequest,
): Promise<ApprovedPlan> {
  const repository = await target.repository();
  const run = await readRun(repository, await selectRun(repository, target.reference, LIVE, RESUMABLE));
  const last = workingGeneration(repository, run);
  const agent = named ?? (last && (await agentNamed(last.agent, "headless")));
  if (!agent) throw agentRequired("headless");
  // The Run's conversation goes on, unless the user wants another or the agent never began it.
  const resumes =
    !target.newConversation &&
    last?.agent === agent.name &&
    (last.origin !== "new" || identified(agent, last).generation.hasBegun);
  const plan = await planStart(repository, run, agent, resumes ? "resume" : "new", request.placement);
  const move = await planMove(repository, plan, request.placement);

  requireCommands(run.settings);
  const checks = hasConsent(run) && !move.reason ? [] : requiredChecks(run);
  const overLimit = await costRefusal(run, request.options.costLimit);
  if (overLimit) throw overLimit;
  return { plan, move, options: await obtainConsent(request, agent, checks) };
}

/** Returns the request's options, with a shell if the person grants one. */
async function obtainConsent(
  { options, allowChecks, consent }: DriveRequest,
  agent: HeadlessAgent,
  checks: CheckCommand[],
): Promise<DriveOptions> {
  await requirePrice(agent, options.model, options.costLimit);
  if (checks.length > 0 && !allowChecks) await consent.requireForChecks(checks);
  const allowShell = options.allowShell || (!agent.isSandboxed && (await consent.allowsShell(agent.name)));
  return { ...options, allowShell };
}
