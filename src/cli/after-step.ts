// What a Run may have asked for at each step. It follows the step, and cannot fail or undo it.
import type { Repository } from "../engine/repository.ts";
import type { Run } from "../run/run.ts";
import { settingsOf } from "../run/settings.ts";

/** `command` is the words that name it, such as `protocol submit`. */
export async function afterStep(repository: Repository, run: Run, command: string): Promise<void> {
  const { checkpoint, track_usage } = settingsOf(run);
  if (checkpoint) {
    const { checkpointAutomatically } = await import("../recovery/checkpoint.ts");
    const { messages } = await import("./messages.ts");
    for (const warning of await checkpointAutomatically(repository, run)) messages.warn(warning);
  }
  if (track_usage) await (await import("./track-usage.ts")).trackUsage(repository, run.id, command);
}
