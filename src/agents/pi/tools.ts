import { countIn, messageText, type Payload, type ToolCall, type ToolResult } from "../hook-event.ts";
import { callIn, type Toolbox } from "../toolbox.ts";

const TOOLBOX: Toolbox = {
  shell: ["bash", "powershell"],
  edit: ["write", "edit"],
  pathKey: "path",
  read: ["read", "grep", "find", "ls"],
};

export function piCall(name: unknown, input: unknown, id: unknown): ToolCall {
  const call = callIn(TOOLBOX, name, input, id);
  // pi expands these marks itself, so the path is not the file's.
  return call.files?.some((file) => /^[~@]/.test(file)) ? { ...call, kind: "other", files: undefined } : call;
}

/** From an extension's event or a transcript's message, which have these fields in common. */
export function piResult({ toolName, content, isError, durationMs: duration }: Payload): ToolResult {
  const durationMs = countIn(duration);
  if (!TOOLBOX.shell.includes(toolName as string)) return { durationMs };
  if (!isError) return { durationMs, exitCode: 0 };
  const text = messageText(content);
  const ending = /Command exited with code (\d{1,10})$/.exec(text);
  return ending
    ? { durationMs, exitCode: Number(ending[1]), output: text.slice(0, ending.index).trimEnd() }
    : { durationMs };
}

/** A prompt's time is all that names it both to an extension and in the transcript. */
export const piTurnOf = ({ timestamp }: Payload): string | undefined => countIn(timestamp)?.toString();

/** Undefined for a reply that goes on with a call. */
export function piEndOf({ stopReason }: Payload): "finished" | "interrupted" | undefined {
  if (stopReason === "toolUse") return undefined;
  return stopReason === "error" || stopReason === "aborted" ? "interrupted" : "finished";
}
