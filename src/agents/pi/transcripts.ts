// pi keeps each conversation in sessions/<key>/<time>_<id>.jsonl. Only the first line says where it took place.
import { basename, join } from "node:path";
import * as v from "valibot";
import { pathsIn } from "../../platform/files.ts";
import { modelName, tokenCount, tokenCountOrZero } from "../../protocol/tokens.ts";
import { fieldsIn, listIn, messageText, type Payload, stringIn } from "../hook-event.ts";
import type { Past, PastActivity } from "../past.ts";
import {
  conversationAt,
  firstLineOf,
  pastCall,
  pastResult,
  timeOfLine,
  transcriptsIn,
} from "../single-file.ts";
import { type LineReader, lineTime, type ModelReply, type Transcripts } from "../transcripts.ts";
import { piCall, piEndOf, piResult, piTurnOf } from "./tools.ts";

const entry = v.object({ id: v.string(), timestamp: lineTime });

/** A reply has these in its message. A summary or a warming of the cache has them on the line, perhaps with no model. */
const metered = v.object({
  model: v.optional(modelName, "unknown"),
  usage: v.object({
    input: tokenCount,
    output: tokenCount,
    cacheRead: tokenCountOrZero,
    cacheWrite: tokenCountOrZero,
  }),
});

function replyOf(line: Payload, holder: Payload): ModelReply {
  const [{ id, timestamp }, { model, usage }] = [v.parse(entry, line), v.parse(metered, holder)];
  const { input, output, cacheRead: cache_read, cacheWrite: cache_write_5m } = usage;
  const tokens = { input, output, cache_read, cache_write_5m, cache_write_1h: 0 };
  // An entry's ID is short, and unique only in its file.
  return { kind: "reply", id: `${id} ${timestamp}`, at: timestamp, model, tokens };
}

function reader(path: string): LineReader {
  const header = firstLineOf(path);
  return (line) => {
    const [at, message] = [timeOfLine(line), fieldsIn(line.message)];
    const isCopy = header.parentSession !== undefined && at < timeOfLine(header);
    const holder = message.role === "assistant" ? message : line;
    if (holder.usage) return { ...replyOf(line, holder), isCopy };
    if (message.role !== "user" || Number.isNaN(at)) return undefined;
    return { kind: "prompt", at, turn: piTurnOf(message), directory: stringIn(header.cwd), isCopy };
  };
}

function activitiesIn(line: Payload): PastActivity[] {
  const [at, message] = [timeOfLine(line), fieldsIn(line.message)];
  if (Number.isNaN(at)) return [];
  if (message.role === "user")
    return [{ kind: "prompt", at, text: messageText(message.content), branch: null }];
  if (message.role === "toolResult") return pastResult(at, message.toolCallId, piResult(message));
  if (message.role !== "assistant") return [];
  const status = piEndOf(message);
  if (status) return [{ kind: "end", at, status, reply: messageText(message.content) || null }];
  return listIn(message.content)
    .filter(({ type }) => type === "toolCall")
    .flatMap((call) => pastCall(at, piCall(call.name, call.arguments, call.id)));
}

export const piPast: Past = {
  conversations: (home) =>
    pathsIn(join(home, "sessions"))
      .flatMap((project) => pathsIn(project))
      .filter((path) => path.endsWith(".jsonl"))
      .map((path) => conversationAt(basename(path, ".jsonl").replace(/^[^_]*_/, ""), path)),
  originOf(path) {
    const directory = stringIn(firstLineOf(path).cwd);
    return directory ? { directory, branch: null, commits: [] } : undefined;
  },
  activityReader: () => activitiesIn,
};

export const piTranscripts: Transcripts = transcriptsIn(piPast.conversations, reader);
