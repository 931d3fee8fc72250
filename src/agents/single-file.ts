// What agents have in common that keep a whole conversation in one transcript, which slipway reads and never moves.
import { jsonObjectIn, linesOf } from "../platform/lines.ts";
import { fieldsIn, type Payload, stringIn, type ToolCall, type ToolResult } from "./hook-event.ts";
import type { PastActivity, PastConversation } from "./past.ts";
import type { Transcripts } from "./transcripts.ts";

export const transcriptsIn = (
  conversations: (home: string) => PastConversation[],
  reader: Transcripts["reader"],
): Transcripts => ({
  find: (home, id) => conversations(home).flatMap((each) => (each.id === id ? each.own : [])),
  findSubagents: () => [],
  findRelated: () => [],
  reader,
  transplant: () => undefined,
});

export const conversationAt = (id: string, path: string): PastConversation => ({
  id,
  own: [path],
  subagents: () => [],
});

export function firstLineOf(path: string): Payload {
  const [line] = linesOf(path);
  return fieldsIn(line?.bytes && jsonObjectIn(line.bytes));
}

/** NaN if the line has none. */
export const timeOfLine = ({ timestamp }: Payload): number => Date.parse(stringIn(timestamp) ?? "");

export const pastCall = (at: number, { id, tool, kind, command, files }: ToolCall): PastActivity[] =>
  id ? [{ kind: "call", at, id, tool, use: kind, command, paths: files }] : [];

export function pastResult(at: number, callId: unknown, result: ToolResult): PastActivity[] {
  const [id, { exitCode = null, durationMs, output }] = [stringIn(callId), result];
  return id ? [{ kind: "result", at, id, exitCode, durationMs, output: exitCode ? output : undefined }] : [];
}
