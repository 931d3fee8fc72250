import { countIn, fieldsIn, type Payload, stringIn, type ToolCall, type ToolResult } from "../hook-event.ts";
import { callIn, type Toolbox } from "../toolbox.ts";

const TOOLBOX: Toolbox = {
  shell: ["bash"],
  edit: ["write", "edit"],
  pathKey: "filePath",
  // Each call of a subagent reaches the plugin too.
  read: ["read", "list", "glob", "grep", "webfetch", "websearch", "todowrite", "skill", "question", "task"],
};

export const opencodeCall = (name: unknown, input: unknown, id: unknown): ToolCall =>
  callIn(TOOLBOX, name, input, id);

/** From what a plugin is told of a call's end, or from the call's stored state. */
export const opencodeResult = ({ kind }: ToolCall, { metadata, output }: Payload): ToolResult =>
  kind === "shell" ? { exitCode: countIn(fieldsIn(metadata).exit), output: stringIn(output) } : {};

/** opencode adds `synthetic` parts to a prompt, such as the content of a file that it names. */
export const saidIn = (parts: Payload[]): string =>
  parts
    .flatMap(({ type, text, synthetic }) => (type === "text" && !synthetic && stringIn(text)) || [])
    .join("\n");
