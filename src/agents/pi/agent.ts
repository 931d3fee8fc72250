// The pi coding agent, as version 1.10.0 behaves.
import type { Agent } from "../agent.ts";

export const pi: Agent = {
  name: "pi",
  homeVariable: "PI_CODING_AGENT_DIR",
  defaultHome: ".pi/agent",
  conversationVariables: [],
  isSandboxed: false,
  parts: {
    transcripts: async () => (await import("./transcripts.ts")).piTranscripts,
    past: async () => (await import("./transcripts.ts")).piPast,
    hooks: async () => (await import("./hooks.ts")).piHooks,
  },
};
