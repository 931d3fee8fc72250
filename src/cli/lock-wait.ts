import { waitingForLocks } from "../engine/lock-wait.ts";
import type { Repository } from "../engine/repository.ts";
import type { Context } from "./command.ts";
import { messages } from "./messages.ts";

/** The repository for a command that records work already done: it waits for a lock, and tells a person why. */
export const waitingRepository = async (context: Context): Promise<Repository> =>
  waitingForLocks(await context.repository(), {
    onWait(runId) {
      if (!context.json) messages.log(`Waiting for another process to release Run ${runId}.`);
    },
  });
