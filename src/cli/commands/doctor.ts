import { diagnose } from "../../doctor/diagnose.ts";
import { surveyRuns } from "../../doctor/survey.ts";
import { findWorkspace } from "../../engine/repository.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { defineCommand } from "../command.ts";
import { describeChecks } from "../prose/doctor.ts";

export default defineCommand({
  description: "Check the adapters, the Run store, its disk and the tools that slipway uses; change nothing",
  examples: ["doctor", "doctor --json"],
  dialect: "protocol",
  args: {},
  async run(_, context) {
    const workspace = await findWorkspace(context.root, { askGit: true });
    const checks = await diagnose(workspace, async () => surveyRuns(await context.repository()));
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, checks }),
      prose: (screen) => describeChecks(checks, screen),
    };
  },
});
