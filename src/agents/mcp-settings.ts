// Where an agent keeps the user's MCP servers, and how slipway's is written there.

export interface McpSettings {
  format: "json" | "toml";
  /** `home` is the agent's configuration directory. */
  path(home: string): string;
  /** The top-level key that holds the servers by name. */
  key: string;
  entry: Record<string, string | string[]>;
}

export const MCP_SERVER = { name: "slipway", command: "slipway", args: ["mcp"] };
