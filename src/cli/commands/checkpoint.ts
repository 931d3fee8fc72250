import { LIVE, RESUMABLE, selectRun } from "../../engine/select.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { saveCheckpoint } from "../../recovery/checkpoint.ts";
import { checkpointView } from "../../run/checkpoints.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../input/flags.ts";
import { describeCheckpoint } from "../prose/relocation.ts";

export default defineCommand({
  description: "Save the uncommitted work in Git, so that it outlives this worktree",
  examples: ["checkpoint", "checkpoint add-a-csv-export"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const repository = await context.repository();
    const saved = await saveCheckpoint(repository, await selectRun(repository, reference, LIVE, RESUMABLE));
    const { run, checkpoint, isNew, ref } = saved;
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: run.id,
        created: isNew,
        ref,
        checkpoint: checkpointView(checkpoint),
      }),
      prose: (screen) => describeCheckpoint(saved, screen),
      committedTo: run.id,
    };
  },
});
