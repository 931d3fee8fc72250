import { HOSTS } from "../../hosts/hosts.ts";
import { inspectHost } from "../../hosts/inspect.ts";
import { hostStatus } from "../../hosts/report.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  description: "List the coding agents that slipway supports, and which have it installed",
  examples: ["list", "list --json"],
  dialect: "protocol",
  args: {},
  async run(_, context) {
    const { worktree_root: root } = await context.workspace();
    const hosts = HOSTS.map((host) => hostStatus(inspectHost(root, host)));
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, hosts }),
      prose: async (screen) => (await import("../prose/hosts.ts")).describeHosts(hosts, screen),
    };
  },
});
