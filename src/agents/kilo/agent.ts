// Kilo CLI, as version 7.7.7 behaves. It is opencode under another name.
import type { Agent } from "../agent.ts";

export const kilo: Agent = {
  name: "kilo",
  homeVariable: "XDG_DATA_HOME",
  defaultHome: ".local/share",
  homeFolder: "kilo",
  conversationVariables: [],
  isSandboxed: false,
  parts: {
    transcripts: async () => (await import("../opencode/transcripts.ts")).opencodeTranscripts,
    past: async () => (await import("../opencode/transcripts.ts")).opencodePast,
    hooks: async () => (await import("../opencode/hooks.ts")).opencodeHooks(kilo),
  },
};
