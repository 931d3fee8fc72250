// What claude's tools do to files, and how it tells that work in the background has ended.
import type { ToolCall } from "../hook-event.ts";

const EDITING = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/** `Agent` and `Task` are among these because each call of a subagent fires hooks of its own. */
const READING =
  /^(Read|Grep|Glob|LS|LSP|NotebookRead|Web(Fetch|Search)|ToolSearch|Todo(Read|Write)|Agent|Task(Create|Get|List|Update|Output)?|BashOutput|SendMessage|AskUserQuestion|(Enter|Exit)PlanMode|(List|Read)McpResources?Tool|StructuredOutput)$/;

export function claudeToolKind(tool: string): ToolCall["kind"] {
  if (tool === "Bash" || tool === "PowerShell") return "shell";
  if (EDITING.includes(tool)) return "edit";
  return READING.test(tool) ? "read" : "other";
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
