import { failure, SlipwayError } from "../protocol/errors.ts";
import { MAX_ACTION } from "../protocol/limits.ts";
import type { Next, Recovery } from "../protocol/next.ts";
import type { RunEvent } from "../run/events.ts";
import { evolve } from "../run/evolve.ts";
import { nextFor } from "../run/next.ts";
import type { Run } from "../run/run.ts";
import { actionFits } from "../run/views/action.ts";
import { projectionOf } from "../store/held.ts";
import type { Materials } from "../store/materials.ts";
import { saveHint } from "./candidates.ts";
import { writeLog } from "./diagnostic-log.ts";
import { foldJournal, requireLocal } from "./load.ts";
import { type Repository, retryWhileBusy } from "./repository.ts";
import type { History } from "./scan-history.ts";

/** What one command adds to a Run. With no events, it is a retry of what is already there. */
export interface Decision {
  events: RunEvent[];
  materials?: Materials;
}

export interface MutateOptions {
  /** Accept a Run of another worktree. */
  foreign?: boolean;
}

type Decide = (run: Run, records: History["records"]) => Decision | Promise<Decision>;

/** The one path by which a Run changes: lock, load, decide, append. Returns once the result is durable. */
export async function mutate(
  repository: Repository,
  runId: string,
  decide: Decide,
  options: MutateOptions = {},
): Promise<Run> {
  try {
    const { run, events } = await underLock(repository, runId, decide, options);
    if (events.length > 0) {
      saveHint(repository);
      await writeLog(repository, runId);
    }
    return run;
  } catch (error) {
    // A refusal changes nothing, not even the log.
    if (!(error instanceof SlipwayError) || error.code.startsWith("mutation_"))
      await writeLog(repository, runId, error);
    throw error;
  }
}

/** The Run after a command that may have been a retry. */
export interface Moved {
  run: Run;
  /** The command had been carried out before, and recorded nothing this time. */
  isRetry: boolean;
}

/** `mutate`, for a caller that tells a retry from a change. */
export async function moveRun(repository: Repository, runId: string, decide: Decide): Promise<Moved> {
  let isRetry = false;
  const run = await mutate(repository, runId, async (...history) => {
    const decision = await decide(...history);
    isRetry = decision.events.length === 0;
    return decision;
  });
  return { run, isRetry };
}

async function underLock(repository: Repository, runId: string, decide: Decide, { foreign }: MutateOptions) {
  using writer = await retryWhileBusy(repository, runId, () => repository.store.write(runId));
  const run = foldJournal(runId, writer.records);
  if (!foreign) requireLocal(repository, run);
  writer.syncUnacknowledged(projectionOf(run));

  const { events, materials } = await decide(run, writer.records);
  const nextIfRefused = nextFor(run);
  const at = repository.now();
  for (const event of events) evolve(run, event, at);
  requireActionFits(run, nextIfRefused);

  writer.commit({ at, events }, projectionOf(run), materials);
  return { run, events };
}

export function requireActionFits(run: Run, next: Next | Recovery): void {
  if (!run.current || actionFits(run, run.current)) return;
  const message = `The next Action would take more than ${MAX_ACTION} bytes even without its context.`;
  throw failure("action_too_large", message, next);
}
