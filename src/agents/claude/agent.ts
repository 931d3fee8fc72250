// Claude Code, as version 2.1.358 behaves.
import type { Agent } from "../agent.ts";

export const claude: Agent = {
  name: "claude",
  homeVariable: "CLAUDE_CONFIG_DIR",
  defaultHome: ".claude",
  conversationVariables: ["CLAUDE_CODE_SESSION_ID"],
  ownVariables:
    /^CLAUDE(CODE|_PID|_EFFORT|_CODE_(SESSION_|CHILD_|MESSAGING_|STARTER_|ENTRYPOINT|EXECPATH).*)$/,
  isSandboxed: false,
  parts: {
    transcripts: async () => (await import("./transcripts.ts")).claudeTranscripts,
    past: async () => (await import("./past.ts")).claudePast,
    headless: async () => (await import("./program.ts")).claudeHeadless,
    terminal: async () => (await import("./program.ts")).claudeTerminal,
    hooks: async () => (await import("./hooks.ts")).claudeHooks,
    mcp: async () => (await import("./mcp-settings.ts")).claudeMcp,
  },
};
