import { prepareResume } from "../../engine/issue.ts";
import { resumeResult, resumeUnlessRepeated } from "../../engine/resume.ts";
import { LIVE, RESUMABLE, selectRun } from "../../engine/select.ts";
import { usageError } from "../../protocol/errors.ts";
import { nothingNext } from "../../protocol/next.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, integerFlag, RUN_REFERENCE } from "../input/flags.ts";
import { checkResumeFlags, RESUME_FLAGS } from "../input/resume.ts";
import { describeMove } from "../prose/run.ts";
import { stateReply } from "../replies.ts";

export default defineCommand({
  description: "Go on with a stopped or paused Run, and print all that it knows",
  examples: ["resume", "resume add-a-csv-export --budget 8", "resume --refresh"],
  args: {
    run: RUN_REFERENCE,
    refresh: { type: "boolean", description: "Fetch the Run's Issue again, through gh" },
    ...RESUME_FLAGS,
  },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const request = checkResumeFlags(args, integerFlag("--budget", args.budget), nothingNext);
    if (args.refresh && (request.source || request.sourceFile !== undefined))
      throw usageError("source_mode_conflict", "--refresh goes with no other source flag.");

    const repository = await context.repository();
    const runId = await selectRun(repository, reference, RESUMABLE, LIVE);
    const command = await prepareResume(repository, runId, { ...request, refresh: args.refresh });
    const moved = await resumeUnlessRepeated(repository, runId, command);
    return {
      ...stateReply(moved.run, context, resumeResult(moved.run, command)),
      prose: (screen) => describeMove(moved, screen, context, "everything"),
    };
  },
});
