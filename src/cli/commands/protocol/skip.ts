import { skipAction } from "../../../engine/steps.ts";
import { defineCommand } from "../../command.ts";
import { ACTION_ADDRESS, checkActionAddress } from "../../input/flags.ts";
import { stateReply } from "../../replies.ts";

export default defineCommand({
  description: "Pass over an Action without an Outcome",
  examples: ["protocol skip --run RUN --action ACTION"],
  dialect: "machine",
  args: ACTION_ADDRESS,
  async run(args, context) {
    const { runId, actionId } = checkActionAddress(args);
    return stateReply(await skipAction(await context.repository(), runId, actionId), context);
  },
});
