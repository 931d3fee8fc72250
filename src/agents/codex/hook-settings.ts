import type { HookSettings } from "../hook-settings.ts";

export const codexHookSettings: HookSettings = {
  kind: "shared",
  file: "hooks.json",
  // codex's trust covers these numbers too, so none may change.
  timeouts: {
    SessionStart: 30,
    UserPromptSubmit: 30,
    PreToolUse: 30,
    PermissionRequest: 30,
    PostToolUse: 30,
    SubagentStart: 30,
    SubagentStop: 30,
    Stop: 30,
    // codex cuts a longer time to 3 s, and warns of that at every start.
    Interrupt: 3,
    SessionEnd: 3,
  },
  trustsByPosition: true,
  obstacles: async (home) => (await import("./hook-obstacles.ts")).codexHookObstacles(home),
};
