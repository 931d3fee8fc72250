// An agent's hooks, through which its ordinary conversations are recorded.
import type { HookAnswer, HookEvent, Payload, ToolResult } from "./hook-event.ts";
import type { HookSettings } from "./hook-settings.ts";

export interface Hooks {
  settings: HookSettings;
  /**
   * Undefined for an event of no interest, and for another agent's payload. `args` follow the agent's name in the
   * hook's command. It runs wherever the agent does, recorded or not, so it reads no file.
   */
  translate(payload: Payload, args: string[]): HookEvent | undefined;
  /** What the hook prints. Without this, it can tell the agent nothing. */
  formatAnswer?(event: HookEvent, answer: HookAnswer): string;
  /** For an agent whose payloads lack exit codes: those of these commands that its transcript shows to have ended. */
  commandResults?(transcript: string, callIds: string[]): Promise<Map<string, ToolResult>>;
  /** For an agent whose payloads lack a turn's final reply. */
  lastReply?(transcript: string): Promise<string | undefined>;
}

/** The side of them that a running hook needs. */
export type Listener = Omit<Hooks, "settings">;
