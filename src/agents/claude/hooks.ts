import { basename } from "node:path";
import { formatCommonAnswer, type HookDialect, translateCommon } from "../common-hooks.ts";
import { countIn, fieldsIn, type Payload, stringIn, type ToolCall, type ToolResult } from "../hook-event.ts";
import type { Hooks } from "../hooks.ts";
import { claudeHookSettings } from "./hook-settings.ts";
import { claudeToolKind, notifiedEnds } from "./tools.ts";

/** Cursor and Copilot run claude's hooks too, with payloads much like its own. */
function isAnotherAgents(payload: Payload): boolean {
  if (["cursor_version", "workspace_roots", "tool_result"].some((key) => key in payload)) return true;
  // Copilot's have a time. Should claude's get one, its transcript's name still tells it.
  const transcript = basename(stringIn(payload.transcript_path) ?? "");
  return "timestamp" in payload && transcript !== `${stringIn(payload.session_id)}.jsonl`;
}

function callOf({ tool_name, tool_input, tool_use_id }: Payload): ToolCall {
  const input = fieldsIn(tool_input);
  const tool = stringIn(tool_name) ?? "unknown";
  const call = { id: stringIn(tool_use_id), tool, kind: claudeToolKind(tool) };
  if (call.kind === "shell") return { ...call, command: stringIn(input.command) };
  if (call.kind !== "edit") return call;
  const file = stringIn(input.file_path ?? input.notebook_path);
  return file ? { ...call, files: [file] } : { ...call, kind: "other" };
}

function resultOf(payload: Payload, { kind }: ToolCall): ToolResult {
  const response = fieldsIn(payload.tool_response);
  const durationMs = countIn(payload.duration_ms);
  const hasFailed = payload.hook_event_name === "PostToolUseFailure";
  if (kind === "edit")
    return { durationMs, contentBefore: (_, now) => (hasFailed ? now : original(response, now)) };
  if (kind !== "shell") return { durationMs };

  if (hasFailed) {
    const error = stringIn(payload.error) ?? "";
    const [line, code] = /^Exit code (\d{1,10})\n?/.exec(error) ?? [];
    return line ? { durationMs, exitCode: Number(code), output: error.slice(line.length) } : { durationMs };
  }
  if (response.backgroundTaskId) return { durationMs, isRunning: true };
  if (response.interrupted) return { durationMs };
  // claude calls exit code 1 a success when the last command is grep, diff, test or the like.
  const isExcused = response.returnCodeInterpretation || response.exitMeaning;
  return { durationMs, exitCode: isExcused ? 1 : 0, output: stringIn(response.stdout) };
}

/** claude reports text with line feeds alone, and an `Edit` keeps the line ends that the file had. */
function original({ originalFile, type }: Payload, now: Buffer | null): Buffer | null | undefined {
  if (typeof originalFile !== "string") return type === "create" ? null : undefined;
  if (originalFile.includes("\uFFFD")) return undefined;
  return Buffer.from(now?.includes("\r\n") ? originalFile.replace(/\r?\n/g, "\r\n") : originalFile);
}

const dialect: HookDialect = {
  turnKey: "prompt_id",
  askingTools: ["AskUserQuestion"],
  callOf,
  resultOf,
  ownHappening({ hook_event_name: name, prompt, tool_calls: calls }) {
    if (name === "PostToolBatch" && Array.isArray(calls))
      return { type: "calls_settled", calls: calls.map(fieldsIn).map(callOf) };
    const ended = name === "UserPromptSubmit" ? notifiedEnds(stringIn(prompt) ?? "") : undefined;
    return ended && { type: "notification", ended };
  },
};

export const claudeHooks: Hooks = {
  settings: claudeHookSettings,
  translate(payload) {
    const event = isAnotherAgents(payload) ? undefined : translateCommon(payload, dialect);
    return event && { ...event, startDirectory: stringIn(process.env.CLAUDE_PROJECT_DIR) };
  },
  formatAnswer: formatCommonAnswer,
};
