// qwen keeps each conversation in projects/<key>/chats/<id>.jsonl, with messages in the form of Gemini's API.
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
import { lineTime, type TranscriptItem, type Transcripts } from "../transcripts.ts";
import { qwenCall, qwenCommandResult } from "./tools.ts";

/** qwen logs one for each request. An `assistant` line repeats the figures of those that the conversation shows. */
const responseLine = v.object({
  uuid: v.string(),
  timestamp: lineTime,
  systemPayload: v.object({
    uiEvent: v.object({
      model: modelName,
      input_token_count: tokenCount,
      output_token_count: tokenCount,
      cached_content_token_count: tokenCountOrZero,
      total_token_count: tokenCountOrZero,
    }),
  }),
});

const isPrompt = ({ type, provenance = "real_user", isSidechain }: Payload): boolean =>
  type === "user" && provenance === "real_user" && !isSidechain;

function itemIn(line: Payload): TranscriptItem | undefined {
  const isCopy = line.forkedFrom !== undefined;
  if (fieldsIn(fieldsIn(line.systemPayload).uiEvent)["event.name"] === "qwen-code.api_response") {
    const { uuid, timestamp, systemPayload } = v.parse(responseLine, line);
    const used = systemPayload.uiEvent;
    const tokens = {
      input: Math.max(used.input_token_count - used.cached_content_token_count, 0),
      // Some providers count reasoning in the total alone.
      output: Math.max(used.output_token_count, used.total_token_count - used.input_token_count),
      cache_read: used.cached_content_token_count,
      cache_write_5m: 0,
      cache_write_1h: 0,
    };
    return { kind: "reply", id: uuid, at: timestamp, model: used.model, tokens, isCopy };
  }
  const at = timeOfLine(line);
  if (!isPrompt(line) || Number.isNaN(at)) return undefined;
  return { kind: "prompt", at, turn: stringIn(line.uuid), directory: stringIn(line.cwd), isCopy };
}

const branchIn = ({ gitBranch }: Payload): string | null => stringIn(gitBranch) ?? null;

function activitiesIn(line: Payload): PastActivity[] {
  const [at, parts] = [timeOfLine(line), listIn(fieldsIn(line.message).parts)];
  if (Number.isNaN(at)) return [];
  if (isPrompt(line)) return [{ kind: "prompt", at, text: messageText(parts), branch: branchIn(line) }];
  if (line.type === "tool_result")
    return parts.flatMap(({ functionResponse }) => {
      const { id, name, response } = fieldsIn(functionResponse);
      const { error, output } = fieldsIn(response);
      return pastResult(
        at,
        id,
        qwenCall(name, {}, id).kind === "shell" ? qwenCommandResult(error ?? output) : {},
      );
    });
  if (line.type !== "assistant") return [];
  const calls = parts.flatMap(({ functionCall }) => {
    const { name, args, id } = fieldsIn(functionCall);
    return pastCall(at, qwenCall(name, args, id));
  });
  return calls.length > 0
    ? calls
    : [{ kind: "end", at, status: "finished", reply: messageText(parts) || null }];
}

export const qwenPast: Past = {
  conversations: (home) =>
    pathsIn(join(home, "projects"))
      .flatMap((project) => pathsIn(join(project, "chats")))
      .filter((path) => path.endsWith(".jsonl"))
      .map((path) => conversationAt(basename(path, ".jsonl"), path)),
  originOf(path) {
    const line = firstLineOf(path);
    const directory = stringIn(line.cwd);
    return directory ? { directory, branch: branchIn(line), commits: [] } : undefined;
  },
  activityReader: () => activitiesIn,
};

export const qwenTranscripts: Transcripts = transcriptsIn(qwenPast.conversations, () => itemIn);
