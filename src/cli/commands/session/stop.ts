import { stopSession } from "../../../drive/session/control.ts";
import { openRepository } from "../../../engine/repository.ts";
import { runLocator } from "../../../recovery/location.ts";
import { defineCommand } from "../../command.ts";
import { RUN_REFERENCE } from "../../input/flags.ts";
import { sessionRun, WITH_OPEN_SESSION } from "../../input/session.ts";
import { sessionReply } from "../../prose/sessions.ts";
import { finishStep } from "../../replies.ts";

export default defineCommand({
  description: "End a session's agent, keeping its conversation and its Run",
  examples: ["session stop", "session stop add-a-csv-export"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const [repository, run] = await sessionRun(args.run, context, WITH_OPEN_SESSION);
    const session = await stopSession(repository, run);
    // The work since the last step is checkpointed too, as its worktree may be the next thing to go.
    const hasWorktree = ["here", "elsewhere"].includes(await runLocator(repository)(run));
    if (hasWorktree) await finishStep(openRepository(run.workspace), session.run, context.name);
    return sessionReply(session, "stopped", context);
  },
});
