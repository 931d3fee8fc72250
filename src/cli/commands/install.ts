import { caveatsOf } from "../../hosts/caveats.ts";
import { install } from "../../hosts/change.ts";
import { EDITIONS, SURFACES } from "../../hosts/hosts.ts";
import { defineCommand } from "../command.ts";
import { toolFlag } from "../input/tool-flag.ts";
import { describeInstall } from "../prose/adapters.ts";

export default defineCommand({
  description: "Add slipway's capabilities to the coding agents used in this worktree",
  examples: [
    "install",
    "install --tool claude,codex",
    "install --tool kiro --surface cli",
    "install --refresh",
    "install --refresh --tool windsurf --layout revised",
  ],
  dialect: "protocol",
  args: {
    tool: toolFlag("those whose directory is in the worktree"),
    surface: {
      type: "string",
      valueHint: "ide|cli",
      description: "Which Kiro to install for",
      completes: [...SURFACES],
    },
    layout: {
      type: "string",
      valueHint: "original|revised",
      description:
        "revised suits today's Copilot, Kiro and Devin Desktop (as installed, or original, unless given)",
      completes: [...EDITIONS],
    },
    refresh: {
      type: "boolean",
      description: "Restore missing files and upgrade unedited ones where slipway is installed already",
    },
  },
  async run({ tool, surface, layout, refresh }, context) {
    const workspace = await context.workspace();
    const change = await install(workspace, { tools: tool, surface, layout, refresh });
    return {
      json: () => change.report,
      prose: (screen) => describeInstall(change, caveatsOf(workspace.worktree_root), screen),
    };
  },
});
