// From the arguments of `drive` to a Run that an agent can work on. Every refusal and every question
// comes before the first change.
import type { Terms } from "../../drive/conversation.ts";
import { refuse } from "../../drive/errors.ts";
import { identified } from "../../drive/identify.ts";
import {
  agentNamed,
  type HeadlessAgent,
  type Plan,
  planMove,
  planStart,
  requireAgent,
  type Wishes,
  workingGeneration,
} from "../../drive/plan.ts";
import { type Footing, prepare } from "../../drive/prepare.ts";
import { hasConsent, requireCommands, requiredChecks } from "../../drive/required-checks.ts";
import { overspending, requirePrice } from "../../drive/spending.ts";
import { allowChecks } from "../../engine/checks.ts";
import { readRun } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import { LIVE, RESUMABLE, selectRun } from "../../engine/select.ts";
import { startRun } from "../../engine/start.ts";
import { recordUsage } from "../../engine/usage/record.ts";
import type { RelocationPlan } from "../../recovery/relocate.ts";
import type { Check } from "../../run/decide/check.ts";
import { generationsOf } from "../../run/generations.ts";
import { type Run, settingsOf } from "../../run/run.ts";
import type { Context } from "../command.ts";
import { agentRequired, wishesOf } from "../input/agent-flags.ts";
import { checkRunReference } from "../input/flags.ts";
import { startRequest } from "../input/start.ts";
import { confirm } from "../messages.ts";
import { shellCommand } from "../prose/next.ts";
import { type DriveArgs, termsOf, wantsNewRun } from "./flags.ts";

export interface SetUp {
  plan: Plan<HeadlessAgent>;
  footing: Footing;
  terms: Terms;
}

export async function setUp(args: DriveArgs, context: Context): Promise<SetUp> {
  const [isNew, wishes, asked] = [wantsNewRun(args), wishesOf(args), termsOf(args)];
  checkRunReference(args.run);
  const named = args.agent === undefined ? undefined : await agentNamed(args.agent, "headless");
  const request: Request = { args, context, wishes, asked, named };
  const { plan, move, terms } = await (isNew ? startNew(request) : planExisting(request));

  using held = new DisposableStack();
  const footing = held.use(await prepare(plan, move));
  const { repository, run } = footing;
  const checks = hasConsent(run) ? [] : requiredChecks(run);
  if (checks.length > 0)
    footing.run = await allowChecks(repository, run.id, checks, args["allow-checks"] ? "flag" : "prompt");
  // What a killed driver or a session used, before it can be taken for the next call's.
  if (generationsOf(run).some(({ hasBegun }) => hasBegun))
    footing.run = (await recordUsage(repository, run.id, { command: context.name })).run;
  held.move();
  return { plan, footing, terms };
}

interface Request {
  args: DriveArgs;
  context: Context;
  wishes: Wishes;
  asked: Terms;
  named: HeadlessAgent | undefined;
}

interface Agreed {
  plan: Plan<HeadlessAgent>;
  move: RelocationPlan;
  terms: Terms;
}

async function startNew(request: Request): Promise<Agreed> {
  const { args, context, wishes, named: agent } = request;
  if (!agent) throw agentRequired("headless");
  await requireAgent(agent, wishes);
  const [repository, start] = await startRequest(args, context);
  const terms = await agree(request, agent, requireCommands(start.settings));
  const { run, claim } = await startRun(repository, start);
  claim.finish();
  const plan = await planStart(repository, run, agent, "new", wishes);
  return { plan, move: await planMove(repository, plan, wishes), terms };
}

async function planExisting(request: Request): Promise<Agreed> {
  const { args, context, wishes, asked } = request;
  const repository = await context.repository();
  const run = await readRun(repository, await selectRun(repository, args.run, LIVE, RESUMABLE));
  const plan = await planFor(repository, run, request);
  const move = await planMove(repository, plan, wishes);
  requireCommands(settingsOf(run));
  const checks = hasConsent(run) && !move.reason ? [] : requiredChecks(run);
  const tooDear = await overspending(run, asked.purse);
  if (tooDear) throw tooDear;
  return { plan, move, terms: await agree(request, plan.agent, checks) };
}

/** The terms of the flags, and what the person at the terminal adds to them. */
async function agree(
  { args, asked }: Request,
  agent: HeadlessAgent,
  checks: Pick<Check, "name" | "argv">[],
): Promise<Terms> {
  await requirePrice(agent, asked.model, asked.purse);
  if (checks.length > 0 && !args["allow-checks"]) askForChecks(checks);
  return { ...asked, allowShell: asked.allowShell || (!agent.isSandboxed && confirm(shellQuestion(agent))) };
}

/** The Run's conversation goes on, unless the user wants another or the agent never began it. */
async function planFor(
  repository: Repository,
  run: Run,
  { args, named, wishes }: Request,
): Promise<Plan<HeadlessAgent>> {
  const last = workingGeneration(repository, run);
  const agent = named ?? (last && (await agentNamed(last.agent, "headless")));
  if (!agent) throw agentRequired("headless");
  const goesOn =
    !args["new-conversation"] &&
    last?.agent === agent.name &&
    (last.origin !== "new" || identified(agent, last).generation.hasBegun);
  return planStart(repository, run, agent, goesOn ? "resume" : "new", wishes);
}

function askForChecks(checks: Pick<Check, "name" | "argv">[]): void {
  const commands = checks.map(({ name, argv }) => `  ${shellCommand([String(name)])}: ${shellCommand(argv)}`);
  const notice = [
    "The required checks run with your permissions, outside any sandbox, on code that the agent writes:",
    ...commands,
  ].join("\n");
  if (confirm(`${notice}\nRun them?`)) return;
  throw refuse("check_consent_required", `${notice}\nNothing was run. To agree, add --allow-checks.`);
}

const shellQuestion = ({ name }: HeadlessAgent): string =>
  `${name} has no sandbox. Without a shell it can edit files, but not run tests.\nLet it run any command, with your permissions?`;
