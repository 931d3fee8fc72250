// The file in which an agent has slipway's MCP server: what it holds, and what it would hold with or without it.

import * as v from "valibot";
import { type AgentWith, homeOf } from "../../agents/agent.ts";
import { MCP_SERVER } from "../../agents/mcp-settings.ts";
import { decodeSettings, readSettingsBytes } from "../../config/load.ts";
import { refusalFor } from "./hook-files.ts";
import { JsonText, type Placeholders } from "./shared-file.ts";
import { TomlText } from "./toml-edit.ts";

/** claude keeps much else in its file. */
const MAX_FILE_BYTES = 64 * 1024 * 1024;

export interface McpFile {
  agent: AgentWith<"mcp">;
  path: string;
  /** Undefined if there is no such file. */
  text: string | undefined;
  isRegistered: boolean;
}

/** The user may have added settings of their own to it. */
const ourEntry = v.object({
  command: v.literal(MCP_SERVER.command),
  args: v.strictTuple(MCP_SERVER.args.map((word) => v.literal(word))),
});

const editorOf = ({ agent: { mcp }, path, text }: Omit<McpFile, "isRegistered">) =>
  new (mcp.format === "json" ? JsonText : TomlText)(text, [mcp.key, MCP_SERVER.name], refusalFor(path));

/** Refuses a file that cannot be read, and one that may have the server but cannot be parsed. */
export function readMcpFile(agent: AgentWith<"mcp">): McpFile {
  const path = agent.mcp.path(homeOf(agent, process.env));
  const bytes = readSettingsBytes(path, MAX_FILE_BYTES, refusalFor(path));
  // Only to refuse other encodings. The text keeps any byte order mark.
  if (bytes) decodeSettings(bytes, refusalFor(path));
  const file = { agent, path, text: bytes?.toString() };
  const mayHaveIt = /["']mcp["']/.test(file.text ?? "");
  return { ...file, isRegistered: mayHaveIt && v.is(ourEntry, editorOf(file).value()) };
}

export function withServer(file: McpFile): { text: string | undefined; placeholders: Placeholders } {
  const editor = editorOf(file);
  if (editor.value() !== undefined)
    throw refusalFor(file.path)(
      `has another MCP server named ${MCP_SERVER.name}. Rename or remove it, or leave out --mcp`,
    );
  const placeholders = editor.add(file.agent.mcp.entry);
  return { text: editor.text, placeholders };
}

export function withoutServer(file: McpFile, placeholders: Placeholders): string | undefined {
  const editor = editorOf(file);
  editor.remove(placeholders);
  return editor.text;
}
