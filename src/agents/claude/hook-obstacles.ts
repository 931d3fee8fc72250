// Whether claude's settings silence its hooks. Flags such as --bare do too, but leave no trace on disk.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../platform/system-error.ts";
import type { HookObstacle } from "../hook-settings.ts";

export function claudeHookObstacles(home: string, directory: string): HookObstacle[] {
  const user = join(home, "settings.json");
  // The first of these that has the setting decides.
  for (const path of [
    join(directory, ".claude/settings.local.json"),
    join(directory, ".claude/settings.json"),
    user,
  ]) {
    let isDisabled: unknown;
    try {
      isDisabled = existsSync(path)
        ? JSON.parse(readFileSync(path, "utf8").trim())?.disableAllHooks
        : undefined;
    } catch (error) {
      if (path !== user) continue;
      const detail = `claude ignores ${path}, which is not plain JSON (${messageOf(error)}). Correct it.`;
      return [{ code: "hooks_silenced", detail }];
    }
    if (isDisabled === false) break;
    if (isDisabled === true)
      return [
        {
          code: "hooks_silenced",
          detail: `claude runs no hook while ${path} sets disableAllHooks. Remove that setting.`,
        },
      ];
  }
  return [];
}
