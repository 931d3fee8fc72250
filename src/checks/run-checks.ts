// The use case of `check`: chooses the checks and where they are recorded, sees to consent, and runs each in turn.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readRecorded } from "../config/recorded.ts";
import { Candidates } from "../engine/candidates.ts";
import { type CheckOptions, type ObservedCheck, observeCheck, runCheck } from "../engine/checks.ts";
import { type AskAboutChecks, ensureConsent } from "../engine/consent.ts";
import { readLocalRun } from "../engine/load.ts";
import { mutate } from "../engine/mutate.ts";
import type { Repository } from "../engine/repository.ts";
import { LIVE, RESUMABLE, selectRun } from "../engine/select.ts";
import { fromRoot } from "../platform/files.ts";
import { isSystemError } from "../platform/system-error.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { type Check, decideDrop, pinnedChecks } from "../run/decide/check.ts";
import { redactArgv } from "../secrets/redactor.ts";

const { failure, usageError } = refusalsOf<"invalid_usage" | "check_not_recorded">();

export interface CheckRequest {
  /** A reference to the Run to record it in. Null for none, and undefined to let the repository decide. */
  run: string | null | undefined;
  name: string | undefined;
  /** As it was typed in `directory`. Empty for the configured check of that name, or for all of them. */
  command: string[];
  directory: string;
  timeoutSec: number | null;
}

export interface FinishedCheck {
  event: ObservedCheck;
  warnings: string[];
}

/** Whoever watches checks run. */
export interface CheckAudience extends CheckOptions {
  ask: AskAboutChecks;
  warn(message: string): void;
  /** The next check waits for it. */
  onFinished(check: FinishedCheck): Promise<void>;
}

/** The checks to run, and the way to run and record one. */
interface CheckPlan {
  runId: string | null;
  checks: Check[];
  run(check: Check): Promise<FinishedCheck>;
}

export async function runChecks(repository: Repository, request: CheckRequest, audience: CheckAudience) {
  const withoutRun = request.run === null || (request.run === undefined && (await needsNoRun(repository)));
  const { runId, checks, run } = await (withoutRun ? planWithoutRun : planInRun)(
    repository,
    request,
    audience,
  );
  const results: FinishedCheck[] = [];
  for (const check of checks) {
    const result = await run({ ...check, timeoutSec: request.timeoutSec ?? check.timeoutSec });
    results.push(result);
    await audience.onFinished(result);
    if (result.event.cut_short === "interrupt") break;
  }
  return { runId, results };
}

/** Returns the Run's ID. */
export async function dropCheck(repository: Repository, reference: string | undefined, label: string) {
  const id = await selectRun(repository, reference, LIVE, RESUMABLE);
  await mutate(repository, id, (run) => ({ events: decideDrop(run, label) }));
  return id;
}

async function needsNoRun(repository: Repository): Promise<boolean> {
  try {
    if (!readRecorded().has(repository.workspace.git_common_dir)) return false;
  } catch (error) {
    // While the list cannot be read nothing is recorded. `doctor` says why.
    if (error instanceof SyntaxError || isSystemError(error)) return false;
    throw error;
  }
  return (await LIVE.find(new Candidates(repository))).length === 0;
}

async function planInRun(
  repository: Repository,
  request: CheckRequest,
  audience: CheckAudience,
): Promise<CheckPlan> {
  const { name } = request;
  let run = await readLocalRun(
    repository,
    await selectRun(repository, request.run ?? undefined, LIVE, RESUMABLE),
  );
  const typed = typedCheck(repository, request);
  const checks = typed ? [typed] : pinnedChecks(run, name === undefined ? undefined : [name]);
  if (!typed) await ensureConsent(repository, run, checks, name, audience.ask);
  return {
    runId: run.id,
    checks,
    async run(check) {
      const result = await runCheck(repository, run, check, audience);
      run = result.run;
      return result;
    },
  };
}

async function planWithoutRun(
  repository: Repository,
  request: CheckRequest,
  audience: CheckAudience,
): Promise<CheckPlan> {
  const { chooseChecks, configuredChecks, identifyTyped, requireAllowed } = await import("./configured.ts");
  const { CheckResults } = await import("./results.ts");
  const typed = typedCheck(repository, request);
  const configured = (await configuredChecks(repository)).checks;
  const checks = typed ? [identifyTyped(configured, typed)] : chooseChecks(configured, request.name);
  if (!typed) await requireAllowed(repository, checks, audience.ask, audience.warn);
  return {
    runId: null,
    checks,
    async run(check) {
      const result = await observeCheck(repository, check, await redactArgv(check.argv), audience);
      try {
        CheckResults.recorded(repository).add(result.event);
      } catch (error) {
        if (!isSystemError(error)) throw error;
        throw failure("check_not_recorded", `The check ran, but could not be recorded: ${error.message}.`);
      }
      return result;
    },
  };
}

function typedCheck({ workspace }: Repository, request: CheckRequest): Check | undefined {
  const { command, directory, name = null, timeoutSec } = request;
  const [program] = command;
  if (program === undefined) return undefined;
  // It would be recorded as a check that was not found, and that no later run could make pass.
  if (/\s|^\w+=/.test(program) && !existsSync(resolve(directory, program)))
    throw usageError(
      "invalid_usage",
      `There is no program ${JSON.stringify(program)}, and check uses no shell. Give each word apart, with env before a variable, or use: slipway check -- sh -c 'COMMAND'`,
    );
  return { name, argv: command, directory: fromRoot(workspace.worktree_root, directory), timeoutSec };
}
