import { LIVE, selectRun } from "../../engine/select.ts";
import { stopRun } from "../../engine/steps.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../input/flags.ts";
import { describeRun } from "../prose/run.ts";
import { stateReply } from "../replies.ts";

export default defineCommand({
  description: "Stop a Run, keeping all that is needed to resume it",
  examples: ["stop", "stop add-a-csv-export"],
  dialect: "protocol",
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const repository = await context.repository();
    const run = await stopRun(repository, await selectRun(repository, reference, LIVE));
    return { ...stateReply(run, context), prose: (screen) => describeRun(run, screen, context) };
  },
});
