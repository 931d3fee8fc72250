import { answerPause } from "../../../engine/steps.ts";
import { usageError } from "../../../protocol/errors.ts";
import { inspectRun } from "../../../protocol/next.ts";
import { isBlank } from "../../../protocol/text.ts";
import { defineCommand } from "../../command.ts";
import { ACTION_ADDRESS, checkActionAddress } from "../../input/flags.ts";
import { readText } from "../../input/text.ts";
import { stateReply } from "../../replies.ts";

export default defineCommand({
  description: "Record the user's answer to a paused Action",
  examples: ['protocol answer --run RUN --action ACTION --text "Use semicolons"'],
  dialect: "machine",
  args: {
    ...ACTION_ADDRESS,
    text: { type: "string", valueHint: "TEXT", description: "The answer" },
    "text-file": {
      type: "string",
      valueHint: "FILE",
      description: "Read the answer from a file",
      completes: "path",
    },
    "text-stdin": { type: "boolean", description: "Read the answer from standard input" },
    "confirm-destructive": {
      type: "boolean",
      description: "Allow the destructive scope that was shown, once",
    },
    "scope-sha256": { type: "string", valueHint: "DIGEST", description: "The digest of that scope" },
  },
  async run(args, context) {
    const { runId, actionId } = checkActionAddress(args);
    const next = inspectRun(runId);
    const text =
      readText("answer", { text: args.text, file: args["text-file"], stdin: args["text-stdin"] }, next) ?? "";
    const scope = isBlank(args["scope-sha256"] ?? "") ? undefined : args["scope-sha256"];
    if (args["confirm-destructive"] !== (scope !== undefined)) {
      const message = "--confirm-destructive and --scope-sha256 go together.";
      throw usageError("destructive_confirmation_pair_required", message, next);
    }
    return stateReply(
      await answerPause(await context.repository(), runId, { actionId, text, scope }),
      context,
    );
  },
});
