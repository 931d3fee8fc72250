// claude keeps a conversation in projects/<work directory>/<id>.jsonl, and its subagents beside it in <id>/.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { pathsIn } from "../../platform/files.ts";
import { jsonObjectIn, linesOf } from "../../platform/lines.ts";
import { modelName, type Tokens, tokenCount, tokenCountOrZero } from "../../protocol/tokens.ts";
import {
  isConversationId,
  type LineReader,
  lineTime,
  type Transcripts,
  wasWrittenSince,
} from "./transcripts.ts";

const usage = v.pipe(
  v.object({
    input_tokens: tokenCount,
    output_tokens: tokenCount,
    cache_read_input_tokens: tokenCountOrZero,
    cache_creation_input_tokens: tokenCountOrZero,
    cache_creation: v.nullish(v.object({ ephemeral_1h_input_tokens: tokenCountOrZero })),
  }),
  v.transform((counts): Tokens => {
    const forAnHour = counts.cache_creation?.ephemeral_1h_input_tokens ?? 0;
    return {
      input: counts.input_tokens,
      output: counts.output_tokens,
      cache_read: counts.cache_read_input_tokens,
      cache_write_5m: Math.max(counts.cache_creation_input_tokens - forAnHour, 0),
      cache_write_1h: forAnHour,
    };
  }),
);

const replyLine = v.object({
  timestamp: lineTime,
  message: v.object({ id: v.string(), model: modelName, usage }),
});

/** Among the subagents: the requests that claude makes for itself, such as a compaction. */
const OWN_CALLS = "calls.jsonl.record";

const callEnd = v.object({ attachment: v.object({ came: v.object({ usage: v.object({}) }) }) });

const callEndLine = v.object({
  timestamp: lineTime,
  uuid: v.string(),
  attachment: v.object({ came: v.object({ usage }) }),
});

const callLine = v.object({
  uuid: v.string(),
  parentUuid: v.nullable(v.string()),
  attachment: v.optional(v.object({ sent: v.optional(v.object({ model: modelName })) })),
});

/** claude wrote it itself, as it does for an API error. */
const syntheticLine = v.object({ message: v.object({ model: v.literal("<synthetic>") }) });

/** Tool results, notices and summaries are `user` lines too. */
const promptLine = v.object({
  timestamp: lineTime,
  isSidechain: v.optional(v.literal(false)),
  isMeta: v.optional(v.literal(false)),
  isCompactSummary: v.optional(v.literal(false)),
  promptSource: v.optional(v.pipe(v.string(), v.notValue("system"))),
  message: v.object({
    content: v.union([
      v.string(),
      v.array(v.object({ type: v.pipe(v.string(), v.notValue("tool_result")) })),
    ]),
  }),
});

const readConversation: LineReader = (line) => {
  if (line.type === "assistant") {
    if (v.is(syntheticLine, line)) return undefined;
    const { timestamp, message } = v.parse(replyLine, line);
    return { kind: "reply", id: message.id, at: timestamp, model: message.model, tokens: message.usage };
  }
  if (line.type !== "user") return undefined;
  const { success, output } = v.safeParse(promptLine, line);
  return success ? { kind: "prompt", at: output.timestamp } : undefined;
};

/** Only the first line of a call names its model, and calls interleave. Each other line names the one before it. */
function ownCallsReader(path: string): LineReader {
  const models = new Map<string | null, string | undefined>();
  let offset = 0;
  function modelOf(uuid: string): string | undefined {
    for (const { bytes, end, isEnded } of models.has(uuid) ? [] : linesOf(path, offset)) {
      const { success, output: line } = v.safeParse(callLine, bytes && jsonObjectIn(bytes));
      if (success) models.set(line.uuid, line.attachment?.sent?.model ?? models.get(line.parentUuid));
      if (isEnded) offset = end;
    }
    return models.get(uuid);
  }
  return (line) => {
    if (!v.is(callEnd, line)) return undefined;
    const { uuid, timestamp, attachment } = v.parse(callEndLine, line);
    const model = v.parse(modelName, modelOf(uuid));
    return { kind: "reply", id: uuid, at: timestamp, model, tokens: attachment.came.usage };
  };
}

const inEachProject = (home: string, id: string, suffix: string): string[] =>
  isConversationId(id)
    ? pathsIn(join(home, "projects"))
        .map((project) => join(project, id + suffix))
        .filter((path) => existsSync(path))
    : [];

export const claudeTranscripts: Transcripts = {
  agent: "claude",
  home: (env) => resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude")),
  caller: (env) => env.CLAUDE_CODE_SESSION_ID || undefined,
  find: (home, id) => inEachProject(home, id, ".jsonl"),
  findSubagents: (home, id, since) =>
    inEachProject(home, id, "/subagents")
      .flatMap((directory) => pathsIn(directory, { recursive: true }))
      .filter(
        (path) => (path.endsWith(".jsonl") || path.endsWith(OWN_CALLS)) && wasWrittenSince(path, since),
      ),
  reader: (path) => (path.endsWith(OWN_CALLS) ? ownCallsReader(path) : readConversation),
};
