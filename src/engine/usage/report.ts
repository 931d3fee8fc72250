// Records the token counts that someone reports, for an agent whose transcripts slipway cannot read.

import { usageError } from "../../protocol/errors.ts";
import { inspectRun } from "../../protocol/next.ts";
import { stepsStartingWith } from "../../run/decide/common.ts";
import type { Run, Step } from "../../run/run.ts";
import { decideReportUsage, type UsageClaim } from "../../run/usage.ts";
import { mutate } from "../mutate.ts";
import type { Repository } from "../repository.ts";
import type { ActionAddress } from "../steps.ts";

/** `recorded` is false for a repeat of an earlier report. */
export async function reportUsage(
  repository: Repository,
  { runId, action }: ActionAddress,
  claim: UsageClaim,
): Promise<{ run: Run; recorded: boolean }> {
  let recorded = false;
  const run = await mutate(repository, runId, (run) => {
    const events = decideReportUsage(run, stepOf(run, action), claim, repository.now());
    recorded = events.length > 0;
    return { events };
  });
  return { run, recorded };
}

function stepOf(run: Run, action: string | undefined): Step {
  const [step, another] = action === undefined ? [run.latest] : stepsStartingWith(run, action);
  if (step && !another) return step;
  const problem = `${step ? "more than one" : "no"} Action whose ID starts with ${action}`;
  throw usageError("invalid_usage", `Run ${run.id} has ${problem}.`, inspectRun(run.id));
}
