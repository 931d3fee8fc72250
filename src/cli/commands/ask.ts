import { finishCurrentAction } from "../../engine/steps.ts";
import { usageError } from "../../protocol/errors.ts";
import type { DestructiveRequest } from "../../protocol/outcome.ts";
import { TARGET_KINDS } from "../../protocol/vocabulary.ts";
import type { AskReport } from "../../run/decide/report.ts";
import { defineCommand } from "../command.ts";
import { RUN_FLAG } from "../input/flags.ts";
import { ACTION_FLAG, openAddress, REMARK_FLAGS, ReportTexts } from "../input/short.ts";
import { movedReply } from "../replies.ts";

const invalid = (message: string) => usageError("invalid_usage", message);

export default defineCommand({
  description: "Pause the Run with a question for the user",
  examples: [
    'ask "Commas or semicolons?"',
    'ask --environment "Postgres is not running. Can you start it?"',
    'ask "May I delete the old exports?" --destructive path:exports/ --impact "Removes 40 generated files"',
  ],
  args: {
    question: { type: "positional", required: true, description: "The question, or - for standard input" },
    run: RUN_FLAG,
    action: ACTION_FLAG,
    message: {
      type: "string",
      alias: "m",
      valueHint: "SUMMARY",
      description: "What was done before the question arose",
    },
    environment: {
      type: "boolean",
      description: "Wait for the environment to be mended, not for a decision",
    },
    destructive: {
      type: "string",
      multiple: true,
      valueHint: "KIND:TARGET",
      description: `Ask to destroy this (${TARGET_KINDS.join(", ")}); repeatable`,
    },
    impact: { type: "string", valueHint: "TEXT", description: "With --destructive: what would be lost" },
    supersedes: {
      type: "string",
      valueHint: "ID",
      description: "The Action whose answer this question reopens",
    },
    ...REMARK_FLAGS,
  },
  async run(args, context) {
    const { environment, destructive, impact, supersedes } = args;
    if (destructive.length > 0 !== (impact !== undefined))
      throw invalid("--destructive and --impact go together.");
    if ([environment, impact !== undefined, supersedes !== undefined].filter(Boolean).length > 1)
      throw invalid("Give only one of --environment, --destructive and --supersedes.");

    const texts = new ReportTexts();
    const question = texts.one("The question", args.question);
    const targets = texts.all("--destructive", destructive).map(parseTarget);
    const report: AskReport = {
      summary: args.message === undefined ? "Asked the user." : texts.one("-m", args.message),
      ...texts.remarks(args),
      question,
      environment,
      scope: impact === undefined ? undefined : { targets, impact: texts.one("--impact", impact) },
      supersedes,
    };
    return movedReply(await finishCurrentAction(...(await openAddress(args, context)), report), context);
  },
});

function parseTarget(text: string): DestructiveRequest["targets"][number] {
  const [, word, value] = /^(\w+):(.+)$/s.exec(text) ?? [];
  const kind = TARGET_KINDS.find((each) => each === word);
  if (kind && value) return { kind, value };
  throw invalid(
    `--destructive is KIND:TARGET, such as path:build/. KIND is one of: ${TARGET_KINDS.join(", ")}.`,
  );
}
