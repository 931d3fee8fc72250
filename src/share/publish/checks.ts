// The required checks, as `share` runs them itself. What `check` or a hook recorded is never taken for a result: the
// agent may have run it with a PATH of its own, or written the record.
import { configuredChecks, requireAllowed } from "../../checks/configured.ts";
import { CheckResults, invocationOf, type StoredResult } from "../../checks/results.ts";
import type { CheckAudience } from "../../checks/run-checks.ts";
import { observeCheck } from "../../engine/checks.ts";
import type { Repository } from "../../engine/repository.ts";
import { isSystemError } from "../../platform/system-error.ts";
import type { EvidenceCheck } from "../../protocol/evidence.ts";
import { type Check, isSameArgv } from "../../run/decide/check.ts";
import { judgeRun } from "../../run/unresolved.ts";
import type { RequiredCheck } from "../attestation/policy.ts";
import { refuse } from "../errors.ts";

type Result = Omit<StoredResult, "invocation">;

export interface CheckOutcomes {
  checks: EvidenceCheck[];
  /** The names of those whose pass in an earlier `share` still holds. */
  reused: string[];
}

/** Without `audience`, nothing is run. `ofBase` is what a verifier will ask for, so its commands win. */
export async function checkCommit(
  repository: Repository,
  treeId: string,
  ofBase: RequiredCheck[],
  audience: CheckAudience | undefined,
): Promise<CheckOutcomes> {
  const required = await requiredChecks(repository, ofBase);
  const runnable = [...required.values()].filter((check) => check !== undefined);
  const statusOf = (result: Result) => judgeRun(result, { id: treeId, nested: null }).status;

  const own = CheckResults.ofShare(repository);
  const earlier = runnable.length > 0 ? own.list() : [];
  const results = new Map<Check, Result>();
  for (const check of runnable) {
    const invocation = invocationOf(check);
    const latest = earlier.findLast(
      (each) => each.invocation === invocation && each.tree_before?.id === treeId,
    );
    // A failure may have been the machine's, so it is tried again.
    if (latest && statusOf(latest) === "passed") results.set(check, latest);
  }
  const reused = [...results.keys()].flatMap(({ name }) => name ?? []);

  const due = runnable.filter((check) => !results.has(check));
  if (audience) {
    await requireAllowed(repository, due, audience.ask, audience.warn);
    for (const check of due) results.set(check, await runOne(repository, check, own, audience));
  }
  const checks = Array.from(required, ([name, check]): EvidenceCheck => {
    const result = check && results.get(check);
    return {
      name,
      command: check?.argv ?? null,
      directory: result ? "" : null,
      status: result ? statusOf(result) : "missing",
      required: true,
      exit_code: result?.exit_code ?? null,
      ran_at: result?.started_at ?? null,
    };
  });
  return { checks, reused };
}

/** By name; undefined for one that has no command. */
async function requiredChecks(repository: Repository, ofBase: RequiredCheck[]) {
  const { checks, required } = await configuredChecks(repository);
  const names = new Set([...ofBase.map(({ name }) => name), ...required]);
  return new Map(
    Array.from(names, (name): [string, Check | undefined] => {
      const here = checks.find((check) => check.name === name);
      const argv = ofBase.find((check) => check.name === name)?.command;
      if (!argv || (here && isSameArgv(here.argv, argv))) return [name, here];
      return [name, { name, argv, directory: "", timeoutSec: here?.timeoutSec ?? null }];
    }),
  );
}

async function runOne(repository: Repository, check: Check, own: CheckResults, audience: CheckAudience) {
  const finished = await observeCheck(repository, check, { argv: check.argv, rules: [] }, audience);
  await audience.onFinished(finished);
  if (finished.event.cut_short === "interrupt")
    throw refuse("check_interrupted", `Nothing was shared: the check ${check.name} was interrupted.`);
  try {
    own.add(finished.event);
  } catch (error) {
    if (!isSystemError(error)) throw error;
    audience.warn(`The result of ${check.name} could not be kept, so it will run again: ${error.message}.`);
  }
  return finished.event;
}
