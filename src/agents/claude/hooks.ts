import { basename } from "node:path";
import { formatCommonAnswer, type HookDialect, translateCommon } from "../common-hooks.ts";
import { countIn, fieldsIn, type Payload, stringIn, type ToolCall, type ToolResult } from "../hook-event.ts";
import type { Hooks } from "../hooks.ts";
import { claudeHookSettings } from "./hook-settings.ts";
import { failedCommand, notifiedEnds, toolUse, unfailedCommand } from "./tools.ts";

/** Cursor and Copilot run claude's hooks too, with payloads much like its own. */
function isAnotherAgents(payload: Payload): boolean {
  if (["cursor_version", "workspace_roots", "tool_result"].some((key) => key in payload)) return true;
  // Copilot's have a time. Should claude's get one, its transcript's name still tells it.
  const transcript = basename(stringIn(payload.transcript_path) ?? "");
  return "timestamp" in payload && transcript !== `${stringIn(payload.session_id)}.jsonl`;
}

function callOf({ tool_name, tool_input, tool_use_id }: Payload): ToolCall {
  const tool = stringIn(tool_name) ?? "unknown";
  return { id: stringIn(tool_use_id), tool, ...toolUse(tool, fieldsIn(tool_input)) };
}

function resultOf(payload: Payload, { kind }: ToolCall): ToolResult {
  const response = fieldsIn(payload.tool_response);
  const durationMs = countIn(payload.duration_ms);
  const hasFailed = payload.hook_event_name === "PostToolUseFailure";
  if (kind === "edit")
    return { durationMs, contentBefore: (_, now) => (hasFailed ? now : original(response, now)) };
  if (kind !== "shell") return { durationMs };
  if (hasFailed) return { durationMs, ...failedCommand(stringIn(payload.error) ?? "") };
  return { durationMs, ...unfailedCommand(response), output: stringIn(response.stdout) };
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
