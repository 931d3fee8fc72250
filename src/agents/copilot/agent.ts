// GitHub Copilot CLI, as version 1.0.102 behaves.
import type { Agent } from "../agent.ts";

export const copilot: Agent = {
  name: "copilot",
  homeVariable: "COPILOT_HOME",
  defaultHome: ".copilot",
  conversationVariables: [],
  isSandboxed: false,
  parts: {
    transcripts: async () => (await import("./transcripts.ts")).copilotTranscripts,
    past: async () => (await import("./transcripts.ts")).copilotPast,
    hooks: async () => (await import("./hooks.ts")).copilotHooks(copilot),
  },
};
