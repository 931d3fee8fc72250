import { prepareResume } from "../../../engine/issue.ts";
import { resumeRun } from "../../../engine/resume.ts";
import { inspectRun } from "../../../protocol/next.ts";
import { defineCommand } from "../../command.ts";
import { checkRunId, integerFlag } from "../../input/flags.ts";
import { checkResumeFlags, RESUME_FLAGS } from "../../input/resume.ts";
import { stateReply } from "../../replies.ts";

export default defineCommand({
  description: "Go on with a stopped or paused Run",
  examples: ["protocol resume RUN --budget 8", "protocol resume RUN --source-file issue.json"],
  dialect: "machine",
  args: {
    run: { type: "positional", required: true, description: "The Run's ID", completes: "run" },
    ...RESUME_FLAGS,
  },
  async run(args, context) {
    const budget = integerFlag("--budget", args.budget);
    const runId = checkRunId(args.run);
    const request = checkResumeFlags(args, budget, inspectRun(runId));
    const repository = await context.repository();
    const { run, result } = await resumeRun(
      repository,
      runId,
      await prepareResume(repository, runId, request),
    );
    return stateReply(run, context, result);
  },
});
