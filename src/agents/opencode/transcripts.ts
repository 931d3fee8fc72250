// What the lines that database.ts makes of opencode's messages say.
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { modelName, tokenCount, tokenCountOrZero } from "../../protocol/tokens.ts";
import { countIn, fieldsIn, listIn, type Payload, stringIn } from "../hook-event.ts";
import type { Past, PastActivity } from "../past.ts";
import { pastCall, pastResult, timeOfLine, transcriptsIn } from "../single-file.ts";
import { lineTime, type TranscriptItem, type Transcripts, unlessUnreadable } from "../transcripts.ts";
import { rootSessions, sessionDirectory, sessionsUnder } from "./database.ts";
import { opencodeCall, opencodeResult, saidIn } from "./tools.ts";

/** None of these counts includes another. */
const replyLine = v.object({
  id: v.string(),
  timestamp: lineTime,
  message: v.object({
    modelID: modelName,
    tokens: v.object({
      input: tokenCount,
      output: tokenCount,
      reasoning: tokenCountOrZero,
      cache: v.object({ read: tokenCountOrZero, write: tokenCountOrZero }),
    }),
  }),
});

function itemIn(line: Payload): TranscriptItem | undefined {
  const isCopy = line.isCopy === true;
  if (fieldsIn(line.message).role === "user") {
    // opencode also writes as the user, to ask for a summary or to go on after one.
    if (!saidIn(listIn(line.parts))) return undefined;
    const start = {
      at: timeOfLine(line),
      turn: stringIn(line.turn ?? line.id),
      directory: stringIn(line.cwd),
    };
    return { kind: line.turn ? "task" : "prompt", ...start, isCopy };
  }
  const { id, timestamp, message } = v.parse(replyLine, line);
  const { input, output, reasoning, cache } = message.tokens;
  const tokens = {
    input,
    output: output + reasoning,
    cache_read: cache.read,
    cache_write_5m: cache.write,
    cache_write_1h: 0,
  };
  return { kind: "reply", id, at: timestamp, model: message.modelID, tokens, isCopy };
}

function callAndResult({ tool, callID, state }: Payload, at: number): PastActivity[] {
  const fields = fieldsIn(state);
  const call = opencodeCall(tool, fields.input, callID);
  const [start, end] = [countIn(fieldsIn(fields.time).start) ?? at, countIn(fieldsIn(fields.time).end)];
  if (end === undefined) return pastCall(start, call);
  const result = { ...opencodeResult(call, fields), durationMs: countIn(end - start) };
  return [...pastCall(start, call), ...pastResult(end, callID, result)];
}

function activitiesIn(line: Payload): PastActivity[] {
  const [at, message, parts] = [timeOfLine(line), fieldsIn(line.message), listIn(line.parts)];
  const text = saidIn(parts);
  if (message.role === "user") return text ? [{ kind: "prompt", at, text, branch: null }] : [];
  const calls = parts.filter(({ type }) => type === "tool").flatMap((part) => callAndResult(part, at));
  const end = { kind: "end", at: countIn(fieldsIn(message.time).completed) ?? at } as const;
  if (message.error) return [...calls, { ...end, status: "interrupted", reply: null }];
  if (calls.length > 0 || message.summary || !message.finish) return calls;
  return [{ ...end, status: "finished", reply: text || null }];
}

const subagentsOf = (path: string) =>
  sessionsUnder(path).map((id) => ({ id, path: join(dirname(path), id) }));

export const opencodePast: Past = {
  conversations(home) {
    const file = join(home, `${basename(home)}.db`);
    return (unlessUnreadable(() => rootSessions(file)) ?? []).map((id) => ({
      id,
      own: [join(file, id)],
      subagents: () => subagentsOf(join(file, id)),
    }));
  },
  originOf(path) {
    const directory = sessionDirectory(path);
    return directory ? { directory, branch: null, commits: [] } : undefined;
  },
  activityReader: () => activitiesIn,
};

export const opencodeTranscripts: Transcripts = {
  ...transcriptsIn(opencodePast.conversations, () => itemIn),
  findRelated: ([known], id) => (known ? subagentsOf(join(dirname(known), id)).map(({ path }) => path) : []),
};
