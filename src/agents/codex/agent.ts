// Codex, as version 0.177.3 behaves.
import type { Agent } from "../agent.ts";

export const codex: Agent = {
  name: "codex",
  homeVariable: "CODEX_HOME",
  defaultHome: ".codex",
  conversationVariables: ["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
  ownVariables: /^CODEX_(SESSION_ID|THREAD_ID|TOOL_CALL_ID|CI)$/,
  isSandboxed: true,
  parts: {
    transcripts: async () => (await import("./transcripts.ts")).codexTranscripts,
    past: async () => (await import("./past.ts")).codexPast,
    headless: async () => (await import("./program.ts")).codexHeadless,
    terminal: async () => (await import("./program.ts")).codexTerminal,
    hooks: async () => (await import("./hooks.ts")).codexHooks,
    mcp: async () => (await import("./mcp-settings.ts")).codexMcp,
  },
};
