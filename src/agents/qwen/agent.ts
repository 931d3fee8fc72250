// Qwen Code, as version 0.24.4 behaves.
import type { Agent } from "../agent.ts";

export const qwen: Agent = {
  name: "qwen",
  homeVariable: "QWEN_HOME",
  defaultHome: ".qwen",
  conversationVariables: [],
  isSandboxed: false,
  parts: {
    transcripts: async () => (await import("./transcripts.ts")).qwenTranscripts,
    past: async () => (await import("./transcripts.ts")).qwenPast,
    hooks: async () => (await import("./hooks.ts")).qwenHooks,
  },
};
