import { startSession } from "../../../drive/session/start.ts";
import { defineCommand } from "../../command.ts";
import { MOVE_FLAGS, PLACE_FLAGS, placementOf } from "../../input/agent-flags.ts";
import { RUN_REFERENCE } from "../../input/flags.ts";
import { sessionReply, sessionRepository } from "../../session.ts";

export default defineCommand({
  description: "Go on with a Run's conversation, in another worktree or agent home if need be",
  examples: [
    "session resume",
    "session resume add-a-csv-export --work-dir ../export --restore",
    "session resume add-a-csv-export --agent-home ~/.claude-work",
  ],
  args: { run: RUN_REFERENCE, ...PLACE_FLAGS, ...MOVE_FLAGS },
  async run(args, context) {
    const placement = placementOf(args);
    const repository = await sessionRepository(args.run, context);
    const session = await startSession(repository, args.run, { ...placement, origin: "resume" });
    return sessionReply(session, "live", context);
  },
});
