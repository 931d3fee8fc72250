import { stopSession } from "../../../drive/session/control.ts";
import { defineCommand } from "../../command.ts";
import { RUN_REFERENCE } from "../../input/flags.ts";
import { finishStep } from "../../replies.ts";
import { sessionReply, sessionRepository } from "../../session.ts";

export default defineCommand({
  description: "End a session's agent, keeping its conversation and its Run",
  examples: ["session stop", "session stop add-a-csv-export"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const session = await stopSession(await sessionRepository(args.run, context), args.run);
    // The work since the last step is checkpointed too, as its worktree may be the next thing to go.
    if (session.worktree) await finishStep(session.worktree, session.run, context.name);
    return sessionReply(session, "stopped", context);
  },
});
