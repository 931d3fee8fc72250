import { ASKING } from "../../engine/select.ts";
import { answerCurrentPause } from "../../engine/steps.ts";
import { usageError } from "../../protocol/errors.ts";
import { defineCommand } from "../command.ts";
import { RUN_FLAG } from "../input/flags.ts";
import { ACTION_FLAG, openAddress } from "../input/short.ts";
import { readText } from "../input/text.ts";
import { movedReply } from "../replies.ts";

export default defineCommand({
  description: "Answer the question that the Run is paused for",
  examples: ['answer "Semicolons"', "answer --confirm-destructive sha256:DIGEST"],
  args: {
    text: { type: "positional", required: false, description: "The user's answer, or - for standard input" },
    run: RUN_FLAG,
    action: ACTION_FLAG,
    "confirm-destructive": {
      type: "string",
      valueHint: "DIGEST",
      description: "Allow the destructive scope with this digest, once. No words do that",
    },
  },
  async run(args, context) {
    const { text: given, "confirm-destructive": scope } = args;
    if (given === undefined && scope === undefined)
      throw usageError("invalid_usage", "Give the answer's text.");
    const text =
      readText("answer", {
        text: given === "-" ? undefined : given,
        file: undefined,
        stdin: given === "-",
      }) ?? "";
    return movedReply(
      await answerCurrentPause(...(await openAddress(args, context, ASKING)), { text, scope }),
      context,
    );
  },
});
