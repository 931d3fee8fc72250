import type { Moved } from "../engine/mutate.ts";
import type { Repository } from "../engine/repository.ts";
import { afterStep } from "../recovery/after-step.ts";
import type { ResumeResult, Run } from "../run/run.ts";
import { replyView } from "../run/views/status.ts";
import type { Context, Reply } from "./command.ts";

/** The protocol's reply to a mutation. */
export const stateReply = (run: Run, context: Context, resumed?: ResumeResult): Reply => ({
  json: () => replyView(run, resumed),
  committedTo: run.id,
  delivered: async () => finishStep(await context.repository(), run, context.name),
});

/** The same with prose, which the protocol's own commands never load. */
export const movedReply = (moved: Moved, context: Context): Reply => ({
  ...stateReply(moved.run, context),
  prose: async (screen) => (await import("./prose/run.ts")).describeMove(moved, screen, context, "news"),
});

/** Does what the Run's settings ask for after a step, and prints any warnings. */
export async function finishStep(repository: Repository, run: Run, command: string): Promise<void> {
  for (const warning of await afterStep(repository, run, command))
    (await import("./messages.ts")).messages.warn(warning);
}
