import { startSession } from "../../../drive/session/start.ts";
import { defineCommand } from "../../command.ts";
import { PLACE_FLAGS, placementOf } from "../../input/agent-flags.ts";
import { RUN_REFERENCE } from "../../input/flags.ts";
import { sessionReply, sessionRepository } from "../../session.ts";

export default defineCommand({
  description: "Fork a Run and its conversation, and leave both as they are",
  examples: ["session fork add-a-csv-export --work-dir ../another-way"],
  args: { run: RUN_REFERENCE, ...PLACE_FLAGS },
  async run(args, context) {
    const placement = placementOf(args);
    const repository = await sessionRepository(args.run, context);
    const session = await startSession(repository, args.run, { ...placement, origin: "fork" });
    return sessionReply(session, "live", context);
  },
});
