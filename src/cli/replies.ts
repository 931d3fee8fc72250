import type { Moved } from "../engine/short-commands.ts";
import type { ResumeResult, Run } from "../run/run.ts";
import { replyView } from "../run/views/reply.ts";
import { afterStep } from "./after-step.ts";
import type { Context, Reply } from "./command.ts";
import { describeMove } from "./prose/run.ts";

/** The protocol's reply to a mutation. */
export const stateReply = (run: Run, context: Context, resumed?: ResumeResult): Reply => ({
  json: () => replyView(run, resumed),
  committedTo: run.id,
  delivered: async () => afterStep(await context.repository(), run, context.name),
});

export const movedReply = (moved: Moved, context: Context): Reply => ({
  ...stateReply(moved.run, context),
  prose: (screen) => describeMove(moved, screen, context, "news"),
});
