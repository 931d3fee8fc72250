import { fieldsIn, stringIn, type ToolCall, type ToolResult } from "../hook-event.ts";
import { callIn, type Toolbox } from "../toolbox.ts";

const TOOLBOX: Toolbox = {
  shell: ["run_shell_command"],
  edit: ["write_file", "edit"],
  pathKey: "file_path",
  // Each call of a subagent fires hooks of its own.
  read: [
    "read_file",
    "list_directory",
    "glob",
    "grep_search",
    "web_fetch",
    "tool_search",
    "todo_write",
    "agent",
    "list_agents",
    "ask_user_question",
  ],
};

export const qwenCall = (name: unknown, input: unknown, id: unknown): ToolCall =>
  callIn(TOOLBOX, name, input, id);

/** From the form that the model is shown. The last such line counts, since the command's output comes before it. */
export function qwenCommandResult(told: unknown): ToolResult {
  const text = stringIn(told) ?? stringIn(fieldsIn(told).llmContent) ?? "";
  const end = text.lastIndexOf("\nExit Code: ");
  const code = /^\nExit Code: (\d{1,10})\n/.exec(text.slice(end))?.[1];
  if (!code) return {};
  const printed = text.slice(text.indexOf("\nOutput: ") + "\nOutput: ".length, end);
  return { exitCode: Number(code), output: printed.replace(/\nError: \(none\)$/, "") };
}
