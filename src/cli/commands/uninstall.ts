import { uninstall } from "../../hosts/change.ts";
import { defineCommand } from "../command.ts";
import { toolFlag } from "../input/tool-flag.ts";
import { describeChange } from "../prose/adapters.ts";

export default defineCommand({
  description: "Remove the files that install wrote, keeping any that were edited, and every Run",
  examples: ["uninstall", "uninstall --tool codex"],
  dialect: "protocol",
  args: { tool: toolFlag("all that are installed") },
  async run({ tool }, context) {
    const change = await uninstall(await context.workspace(), tool);
    return { json: () => change.report, prose: (screen) => describeChange(change, screen) };
  },
});
