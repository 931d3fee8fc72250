// What claude's tools do to files, and how it tells that they have ended. Hooks and transcripts agree on these.
import { type Payload, stringIn, type ToolCall, type ToolResult } from "../hook-event.ts";

const EDITING = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/** `Agent` and `Task` are among these because each call of a subagent fires hooks of its own. */
const READING =
  /^(Read|Grep|Glob|LS|LSP|NotebookRead|Web(Fetch|Search)|ToolSearch|Todo(Read|Write)|Agent|Task(Create|Get|List|Update|Output)?|BashOutput|SendMessage|AskUserQuestion|(Enter|Exit)PlanMode|(List|Read)McpResources?Tool|StructuredOutput)$/;

function kindOf(tool: string): ToolCall["kind"] {
  if (tool === "Bash" || tool === "PowerShell") return "shell";
  if (EDITING.includes(tool)) return "edit";
  return READING.test(tool) ? "read" : "other";
}

export function toolUse(tool: string, input: Payload): Pick<ToolCall, "kind" | "command" | "files"> {
  const kind = kindOf(tool);
  if (kind === "shell") return { kind, command: stringIn(input.command) };
  if (kind !== "edit") return { kind };
  const file = stringIn(input.file_path ?? input.notebook_path);
  return file ? { kind, files: [file] } : { kind: "other" };
}

/** From the text of a tool's error. Empty unless it is a command's. */
export function failedCommand(error: string): ToolResult {
  const [line, code] = /^Exit code (\d{1,10})\n?/.exec(error) ?? [];
  return line ? { exitCode: Number(code), output: error.slice(line.length) } : {};
}

/** From the response of a command that claude does not call a failure. */
export function unfailedCommand(response: Payload): ToolResult {
  if (response.backgroundTaskId) return { isRunning: true };
  if (response.interrupted) return {};
  // claude calls exit code 1 a success when the last command is grep, diff, test or the like.
  return { exitCode: response.returnCodeInterpretation || response.exitMeaning ? 1 : 0 };
}

const NOTIFICATION = "<task-notification>";

export function tagIn(text: string, tag: string): string | undefined {
  const start = text.indexOf(`<${tag}>`);
  const end = text.indexOf(`</${tag}>`, start);
  return start < 0 || end < 0 ? undefined : text.slice(start + tag.length + 2, end);
}

/** The calls whose end a prompt reports. Undefined if it is a person's prompt. */
export function notifiedEnds(prompt: string): { callId: string; exitCode: number | null }[] | undefined {
  if (!prompt.startsWith(NOTIFICATION)) return undefined;
  return prompt.split(NOTIFICATION).flatMap((notice) => {
    const callId = tagIn(notice, "tool-use-id");
    const code = /exit code (\d{1,10})\)?$/.exec(tagIn(notice, "summary") ?? "")?.[1];
    return callId ? { callId, exitCode: code ? Number(code) : null } : [];
  });
}
