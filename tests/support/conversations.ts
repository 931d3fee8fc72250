// Writes conversations straight into a store, for tests and benchmarks that are not about how they get there.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { turnIdOf } from "../../src/conversation/conversation.ts";
import { type ConversationEvent, conversationEvent } from "../../src/conversation/events.ts";
import { NO_TOKENS, type Tokens } from "../../src/protocol/tokens.ts";
import { type Head, type JournalRecord, RecordCodec } from "../../src/store/record.ts";

const CODEC = new RecordCodec(conversationEvent, "skip");

export const conversationPath = (root: string, id: string, file = "journal.jsonl") =>
  join(root, ".git/slipway/conversations", id, file);

/** Appends `records`, each `{ at, events }`, to a journal in the main worktree at `root`. It need not exist. */
export function appendRecords(
  root: string,
  id: string,
  records: { at: string; events: object[] }[],
  codec = CODEC,
) {
  const path = conversationPath(root, id);
  mkdirSync(join(path, ".."), { recursive: true, mode: 0o700 });
  const last = existsSync(path) && readFileSync(path, "utf8").trimEnd().split("\n").at(-1);
  let head: Head | undefined = last ? codec.decodeAlone(Buffer.from(`${last}\n`)) : undefined;
  const lines = records.map((record) => {
    const stored = codec.encode(record as JournalRecord<ConversationEvent>, head);
    head = stored;
    return stored.line;
  });
  appendFileSync(path, Buffer.concat(lines), { mode: 0o600 });
}

const versionOf = (content: string | null) =>
  content === null ? null : { sha256: createHash("sha256").update(content).digest("hex"), mode: "file" };

/** The contents, or null where there was no file. No snapshot is stored. */
interface ChangeSketch {
  path: string;
  before?: string | null;
  after?: string | null;
  moved_from?: string;
  origin?: string;
  basis?: string | null;
}

interface TurnSketch {
  prompt?: string;
  reply?: string;
  key?: string;
  at?: string;
  /** `open` leaves its end out. */
  status?: string;
  commands?: (string | { command: string; exit_code?: number | null })[];
  changes?: (string | ChangeSketch)[];
  /** Any others, which go before its end. */
  events?: object[];
}

interface ConversationSketch
  extends Partial<
    Record<"id" | "agent" | "origin" | "branch" | "person" | "worktree" | "directory" | "at", string>
  > {
  /** A minute apart, from `at`. A string is a prompt. */
  turns?: (string | TurnSketch)[];
}

/** Begins or continues a conversation, and returns its ID and those of the turns written. */
export function writeConversation(root: string, options: ConversationSketch = {}) {
  const { id = crypto.randomUUID(), agent = "claude", origin = "hooks", turns = ["Hello"] } = options;
  const { branch = "main", person = "test@example.invalid", worktree = root, directory = worktree } = options;
  const start = Date.parse(options.at ?? "2026-07-01T09:00:00Z");
  const place = { type: "place_observed", worktree, directory, branch, person, home: null, transcript: null };
  const records = turns.map((each, number) => {
    const turn: TurnSketch = typeof each === "string" ? { prompt: each } : each;
    const at = new Date(turn.at ?? start + number * 60_000).toISOString();
    const key = turn.key ?? `turn-${at}`;
    return { at, key, events: [place, ...turnEvents(turn, key, { worktree, branch, since: at })] };
  });
  const began = { type: "conversation_began", conversation_id: id, agent, origin };
  const first = { at: records[0]?.at ?? new Date(start).toISOString(), events: [began] };
  const rest = records.map(({ at, events }) => ({ at, events }));
  appendRecords(root, id, existsSync(conversationPath(root, id)) ? rest : [first, ...rest]);
  return { id, turnIds: records.map(({ key }) => turnIdOf(id, key)) };
}

function turnEvents(described: TurnSketch, turn: string, where: object) {
  const {
    prompt = null,
    reply = null,
    status = "finished",
    commands = [],
    changes = [],
    events = [],
  } = described;
  const calls = commands.flatMap((each, number) => {
    const { command, exit_code = 0 } = typeof each === "string" ? { command: each, exit_code: 0 } : each;
    const call_id = `${turn}-${number}`;
    return [
      { type: "call_began", turn, call_id, tool: "Bash", kind: "shell", command },
      { type: "call_ended", turn, call_id, exit_code, duration_ms: 1200 },
    ];
  });
  const changed = changes.map((each) => {
    const {
      path,
      before = "a\n",
      after = "b\n",
      moved_from,
      origin = "agent",
      ...rest
    } = typeof each === "string" ? ({ path: each } as ChangeSketch) : each;
    const { basis = origin === "agent" ? "edit" : null } = rest;
    const moved = moved_from && { source: "moved", moved_from };
    const files = [{ path, before: versionOf(before), after: versionOf(after), ...moved }];
    return {
      type: "files_changed",
      id: crypto.randomUUID(),
      turn,
      ...where,
      head: null,
      origin,
      basis,
      call_id: null,
      files,
    };
  });
  return [
    { type: "prompt_submitted", turn, text: prompt, is_notification: false },
    ...calls,
    ...changed,
    ...events.map((event) => ({ turn, ...event })),
    ...(status === "open" ? [] : [{ type: "turn_ended", turn, status, reply }]),
  ];
}

/** For a turn's `events`: one reply of a model whose price is built in. */
export function usageEvent(at: string, tokens: Partial<Tokens>, reply: string = crypto.randomUUID()) {
  const entry = {
    at,
    turn: null,
    model: "claude-opus-5-6",
    replies: reply,
    tokens: { ...NO_TOKENS, ...tokens },
  };
  return { type: "usage_observed", read_at: at, entries: [entry], cursors: [] };
}
