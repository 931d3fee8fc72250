import { join } from "node:path";
import { MCP_SERVER, type McpSettings } from "../mcp-settings.ts";

export const codexMcp: McpSettings = {
  format: "toml",
  path: (home) => join(home, "config.toml"),
  key: "mcp_servers",
  // codex gives a server only a few variables, and this one says where the list of recorded repositories is.
  entry: { command: MCP_SERVER.command, args: MCP_SERVER.args, env_vars: ["XDG_CONFIG_HOME"] },
};
