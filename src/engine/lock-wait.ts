// A command that finds a Run locked is refused with `run_busy`, and can be repeated. Work that has been
// done, such as a check that ran or a reply that was paid for, cannot be: recording it waits for the lock.
import { SlipwayError } from "../protocol/errors.ts";

export interface LockWait {
  /** Called once for each wait, at the moment when another command would be refused. */
  onWait?(runId: string): void;
  /** Gives up, with `run_busy`. */
  signal?: AbortSignal;
}

/** The same repository, in which reading or changing a Run waits for as long as its lock is held. */
export const waitingForLocks = <Repository>(repository: Repository, lockWait: LockWait = {}): Repository => ({
  ...repository,
  lockWait,
});

export const isBusy = (error: unknown): boolean => error instanceof SlipwayError && error.code === "run_busy";

/** Repeats `attempt` while it fails with `run_busy`, if the repository waits for locks. */
export async function whenFree<T>(
  { lockWait }: { lockWait?: LockWait },
  runId: string,
  attempt: () => Promise<T>,
): Promise<T> {
  for (let isFirst = true; ; isFirst = false) {
    try {
      return await attempt();
    } catch (error) {
      if (!lockWait || lockWait.signal?.aborted || !isBusy(error)) throw error;
      if (isFirst) lockWait.onWait?.(runId);
    }
  }
}
