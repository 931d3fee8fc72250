import { stringIn, type ToolCall, type ToolResult } from "../hook-event.ts";
import { callIn, type Toolbox } from "../toolbox.ts";

const TOOLBOX: Toolbox = {
  shell: ["bash", "powershell"],
  edit: ["create", "edit"],
  pathKey: "path",
  read: ["view", "grep", "glob", "list_bash", "list_agents", "web_fetch", "report_intent", "ask_user"],
};

export const copilotCall = (name: unknown, input: unknown, id?: unknown): ToolCall =>
  callIn(TOOLBOX, name, input, id);

/** Copilot calls a failed command a success, and adds the exit code to what it printed. */
export function copilotCommandResult(told: unknown): ToolResult {
  const text = stringIn(told) ?? "";
  const start = text.lastIndexOf("<shellId: ");
  const code = /^<shellId: \S+ completed with exit code (\d{1,10})>\s*$/.exec(text.slice(start))?.[1];
  return code ? { exitCode: Number(code), output: text.slice(0, start) } : {};
}
