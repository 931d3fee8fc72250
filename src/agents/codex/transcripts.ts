// codex keeps each thread in sessions/YYYY/MM/DD/rollout-<time>-<id>.jsonl. A subagent is a thread of its
// own, whose first line names the conversation.
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { pathsIn } from "../../platform/files.ts";
import { jsonObjectIn, linesOf } from "../../platform/lines.ts";
import { modelName, tokenCount, tokenCountOrZero } from "../../protocol/tokens.ts";
import { fieldsIn } from "../hook-event.ts";
import {
  lineTime,
  type ModelReply,
  type Transcripts,
  type Transplant,
  type TurnStart,
  wasWrittenSince,
} from "../transcripts.ts";

/** `token_count` lines and the other figures on this one are running totals, which a fork inherits. */
const replyLine = v.object({
  timestamp: lineTime,
  payload: v.object({
    response_id: v.string(),
    model: modelName,
    usage: v.object({
      input_tokens: tokenCount,
      output_tokens: tokenCount,
      cached_input_tokens: tokenCountOrZero,
      cache_write_input_tokens: tokenCountOrZero,
    }),
  }),
});

/** A subagent's turn has an ID of its own, and names the person's turn as its root. */
const turnLine = v.object({
  timestamp: lineTime,
  payload: v.object({
    turn_id: v.nullish(v.string()),
    root_turn_id: v.nullish(v.string()),
    cwd: v.optional(v.string()),
  }),
});

/** `task_started` begins a turn, and the `turn_context` after it says where. */
function turnStartIn(line: unknown, kind: TurnStart["kind"]): TurnStart | undefined {
  const { success, output } = v.safeParse(turnLine, line);
  if (!success) return undefined;
  const { root_turn_id, turn_id, cwd } = output.payload;
  return { kind, at: output.timestamp, turn: root_turn_id ?? turn_id ?? undefined, directory: cwd };
}

function replyOf(line: unknown): ModelReply {
  const { timestamp, payload } = v.parse(replyLine, line);
  const { input_tokens, output_tokens, cached_input_tokens, cache_write_input_tokens } = payload.usage;
  const tokens = {
    // OpenAI counts what was cached inside the input.
    input: Math.max(input_tokens - cached_input_tokens - cache_write_input_tokens, 0),
    output: output_tokens,
    cache_read: cached_input_tokens,
    cache_write_5m: cache_write_input_tokens,
    cache_write_1h: 0,
  };
  return { kind: "reply", id: payload.response_id, at: timestamp, model: payload.model, tokens };
}

export const rollouts = (home: string): string[] =>
  pathsIn(join(home, "sessions"), { recursive: true }).filter((path) => path.endsWith(".jsonl"));

const isThread = (path: string, id: string): boolean => path.endsWith(`-${id}.jsonl`);

function belongsTo(path: string, id: string): boolean {
  const [first] = linesOf(path);
  const header = v.object({ payload: v.object({ session_id: v.literal(id) }) });
  return first?.bytes !== undefined && v.is(header, jsonObjectIn(first.bytes));
}

const DAY_MS = 86_400_000;

/** The folders of the days around `since` and around now. codex names them in a time zone that we do not know. */
function dayFoldersNear(rollout: string, since: number): string[] {
  const days = [since, Date.now()]
    .flatMap((time) => [time - DAY_MS, time, time + DAY_MS])
    .map((time) => join(rollout, "../../../..", ...new Date(time).toISOString().slice(0, 10).split("-")));
  return [...new Set([dirname(rollout), ...days])];
}

export const codexTranscripts: Transcripts = {
  find: (home, id) => rollouts(home).filter((path) => isThread(path, id)),
  findSubagents: (home, id, since) =>
    rollouts(home).filter(
      (path) => !isThread(path, id) && wasWrittenSince(path, since) && belongsTo(path, id),
    ),
  findRelated: ([known], id, since) =>
    (known === undefined ? [] : dayFoldersNear(known, since))
      .flatMap((folder) => pathsIn(folder))
      .filter((path) => path.endsWith(".jsonl") && wasWrittenSince(path, since) && belongsTo(path, id)),
  reader: () => (line) => {
    if (line.type === "token_usage_record") return replyOf(line);
    if (line.type === "turn_context") return turnStartIn(line, "task");
    return line.type === "event_msg" && fieldsIn(line.payload).type === "task_started"
      ? turnStartIn(line, "prompt")
      : undefined;
  },

  transplant(id, from, to) {
    const files: Transplant[] = [];
    // A fork's rollout holds only a pointer to what came before it.
    const lineage = new Set([id]);
    for (const each of lineage) {
      const [source] = codexTranscripts.find(from.home, each);
      const meta = source && sessionMeta(source);
      if (!meta) return undefined;
      if (meta.history_base) lineage.add(meta.history_base.thread_id);
      files.unshift({ source, target: join(to.home, relative(from.home, source)), superseded: [] });
    }
    return files;
  },

  recentConversations: ({ home, workDir }, since) =>
    rollouts(home).flatMap((path) => {
      const meta = wasWrittenSince(path, since) && sessionMeta(path);
      // A subagent's rollout has its root's session_id.
      return meta && meta.cwd === workDir && meta.id === (meta.session_id ?? meta.id) ? meta.id : [];
    }),
};

const firstLine = v.object({
  type: v.literal("session_meta"),
  payload: v.object({
    id: v.string(),
    session_id: v.optional(v.string()),
    cwd: v.string(),
    git: v.nullish(v.object({ commit_hash: v.nullish(v.string()), branch: v.nullish(v.string()) })),
    subagent_history_start_ordinal: v.nullish(v.number()),
    history_base: v.nullish(v.object({ thread_id: v.string() })),
  }),
});

export function sessionMeta(path: string) {
  const [line] = linesOf(path);
  const { success, output } = v.safeParse(firstLine, line?.bytes && jsonObjectIn(line.bytes));
  return success ? output.payload : undefined;
}
