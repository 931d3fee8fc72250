import type { Hooks } from "../hooks.ts";
import { codexHookSettings } from "./hook-settings.ts";

export const codexHooks: Hooks = { settings: codexHookSettings };
