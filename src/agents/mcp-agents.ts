// The agents that `record --mcp` can give the server to.
import type { Agent } from "./agent.ts";
import { claude } from "./claude/agent.ts";
import { claudeMcp } from "./claude/mcp-settings.ts";
import { codex } from "./codex/agent.ts";
import { codexMcp } from "./codex/mcp-settings.ts";
import type { McpSettings } from "./mcp-settings.ts";

export type McpAgent = Agent & { mcp: McpSettings };

export const MCP_AGENTS: McpAgent[] = [
  { ...claude, mcp: claudeMcp },
  { ...codex, mcp: codexMcp },
];
