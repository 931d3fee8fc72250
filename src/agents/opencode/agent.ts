// opencode, as version 1.19.5 behaves.
import type { Agent } from "../agent.ts";

export const opencode: Agent = {
  name: "opencode",
  homeVariable: "XDG_DATA_HOME",
  defaultHome: ".local/share",
  homeFolder: "opencode",
  conversationVariables: [],
  isSandboxed: false,
  parts: {
    transcripts: async () => (await import("./transcripts.ts")).opencodeTranscripts,
    past: async () => (await import("./transcripts.ts")).opencodePast,
    hooks: async () => (await import("./hooks.ts")).opencodeHooks(opencode),
  },
};
