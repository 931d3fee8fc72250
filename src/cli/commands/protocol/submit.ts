import { submitOutcome } from "../../../engine/steps.ts";
import { readInput, STDIN } from "../../../platform/stdio.ts";
import { usageError } from "../../../protocol/errors.ts";
import { MAX_OUTCOME } from "../../../protocol/limits.ts";
import { actionVariants, inspectRun, next, type Recovery } from "../../../protocol/next.ts";
import { parseSubmission } from "../../../protocol/outcome.ts";
import { isBlank } from "../../../protocol/text.ts";
import { defineCommand } from "../../command.ts";
import { ACTION_ADDRESS, checkActionAddress } from "../../input/flags.ts";
import { stateReply } from "../../replies.ts";

export default defineCommand({
  description: "Record an Action's Outcome and print what follows",
  examples: ["protocol submit --run RUN --action ACTION --outcome-file outcome.json"],
  dialect: "machine",
  args: {
    ...ACTION_ADDRESS,
    "outcome-file": {
      type: "string",
      valueHint: "FILE",
      description: "Read the Outcome from a file",
      completes: "path",
    },
    "outcome-stdin": { type: "boolean", description: "Read the Outcome from standard input" },
  },
  async run(args, context) {
    const { runId, actionId } = checkActionAddress(args);
    const { "outcome-file": file, "outcome-stdin": stdin } = args;
    if ((file !== undefined) === stdin)
      throw usageError(
        "outcome_mode_required",
        "Give one of --outcome-file and --outcome-stdin.",
        inspectRun(runId),
      );
    if (file !== undefined && isBlank(file))
      throw usageError("outcome_file_required", "--outcome-file is blank.", inspectRun(runId));

    const repository = await context.repository();
    const retry: Recovery = (place) =>
      next("action", place, [actionVariants(place, runId, actionId)[stdin ? "submitStdin" : "submitFile"]]);
    const bytes = readInput(file ?? STDIN, MAX_OUTCOME, (problem) =>
      usageError("outcome_unavailable", `The Outcome ${problem}.`, retry),
    );
    if (!bytes)
      throw usageError("invalid_outcome", `The Outcome is over the limit of ${MAX_OUTCOME} bytes.`, retry);
    return stateReply(
      await submitOutcome(repository, runId, actionId, parseSubmission(bytes, retry)),
      context,
    );
  },
});
