import { homedir } from "node:os";
import { join } from "node:path";
import { MCP_SERVER, type McpSettings } from "../mcp-settings.ts";

/** As `claude mcp add --scope user` writes it. */
export const claudeMcp: McpSettings = {
  format: "json",
  // Without the variable, this file lies beside claude's home and not in it.
  path: (home) => join(process.env.CLAUDE_CONFIG_DIR ? home : homedir(), ".claude.json"),
  key: "mcpServers",
  entry: { type: "stdio", command: MCP_SERVER.command, args: MCP_SERVER.args },
};
