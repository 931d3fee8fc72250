import { formatCommonAnswer, type HookDialect, translateCommon } from "../common-hooks.ts";
import { fieldsIn, type Payload, stringIn, type ToolCall } from "../hook-event.ts";
import type { Hooks } from "../hooks.ts";
import { codexHookSettings } from "./hook-settings.ts";
import { contentBeforePatch, patchedFiles } from "./patch.ts";

/** The tools that manage subagents are among these, because each call of a subagent fires hooks of its own. */
const READING =
  /^(collaboration\w+|(spawn|wait|close|resume)_agent|send_input|update_plan|view_image|web_search|tool_search|request_user_input|read_file|list_dir|grep_files|list_mcp_\w+|read_mcp_resource)$/;

const commandIn = (payload: Payload): string | undefined => stringIn(fieldsIn(payload.tool_input).command);

function callOf(payload: Payload): ToolCall {
  const call = { id: stringIn(payload.tool_use_id), tool: stringIn(payload.tool_name) ?? "unknown" };
  if (call.tool === "Bash") return { ...call, kind: "shell", command: commandIn(payload) };
  const files = call.tool === "apply_patch" ? patchedFiles(commandIn(payload) ?? "") : [];
  if (files.length > 0) return { ...call, kind: "edit", files };
  return { ...call, kind: READING.test(call.tool) ? "read" : "other" };
}

const dialect: HookDialect = {
  turnKey: "turn_id",
  askingTools: ["request_user_input"],
  callOf,
  resultOf: (payload, { kind }) =>
    kind === "edit"
      ? { contentBefore: (file, now) => contentBeforePatch(commandIn(payload) ?? "", file, now) }
      : { output: stringIn(payload.tool_response) },
  // codex applies a patch itself when the model types it as a shell command.
  ownHappening: (payload) =>
    payload.hook_event_name === "PreToolUse" && payload.tool_name === "apply_patch"
      ? { type: "call_began", call: callOf(payload), replaces: stringIn(payload.parent_tool_use_id) }
      : undefined,
};

export const codexHooks: Hooks = {
  settings: codexHookSettings,
  translate: (payload) => translateCommon(payload, dialect),
  formatAnswer: formatCommonAnswer,
  commandResults: async (...which) => (await import("./command-results.ts")).commandResultsIn(...which),
};
