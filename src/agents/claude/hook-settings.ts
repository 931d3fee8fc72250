import type { HookSettings } from "../hook-settings.ts";

export const claudeHookSettings: HookSettings = {
  kind: "shared",
  file: "settings.json",
  timeouts: {
    SessionStart: 30,
    UserPromptSubmit: 30,
    PreToolUse: 30,
    PermissionRequest: 30,
    PostToolUse: 30,
    PostToolUseFailure: 30,
    // The only word of a call that was rejected.
    PostToolBatch: 30,
    SubagentStart: 30,
    SubagentStop: 30,
    Stop: 30,
    StopFailure: 30,
    // A person who has quit is waiting for the shell.
    SessionEnd: 3,
  },
  obstacles: async (home, directory) =>
    (await import("./hook-obstacles.ts")).claudeHookObstacles(home, directory),
};
