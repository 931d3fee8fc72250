import type { Hooks } from "../hooks.ts";
import { claudeHookSettings } from "./hook-settings.ts";

export const claudeHooks: Hooks = { settings: claudeHookSettings };
