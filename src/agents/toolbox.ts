// Tells what a tool's call does to files, for an agent whose tools differ from the next one's only in their names.
import { fieldsIn, stringIn, type ToolCall } from "./hook-event.ts";

/** A tool that is in none of these may change any file. */
export interface Toolbox {
  /** Each takes a `command`. */
  shell: string[];
  /** Each changes the one file that its input names under `pathKey`. */
  edit: string[];
  pathKey: string;
  read: string[];
}

export function callIn(toolbox: Toolbox, name: unknown, input: unknown, id?: unknown): ToolCall {
  const [call, fields] = [{ id: stringIn(id), tool: stringIn(name) ?? "unknown" }, fieldsIn(input)];
  if (toolbox.shell.includes(call.tool)) return { ...call, kind: "shell", command: stringIn(fields.command) };
  const file = toolbox.edit.includes(call.tool) && stringIn(fields[toolbox.pathKey]);
  if (file) return { ...call, kind: "edit", files: [file] };
  return { ...call, kind: toolbox.read.includes(call.tool) ? "read" : "other" };
}
