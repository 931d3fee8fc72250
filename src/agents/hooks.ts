// An agent's hooks, through which its ordinary conversations are recorded.
import type { HookSettings } from "./hook-settings.ts";

export interface Hooks {
  settings: HookSettings;
}
