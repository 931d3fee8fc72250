// What a hook was told, in the same terms for every agent. Each agent's `hooks` part translates its payloads into this.

/** A payload as JSON gave it, or an object within one. */
export type Payload = Record<string, unknown>;

/** Nothing in it has been checked or redacted. */
export type HookEvent = HookSource & Happening;

export interface HookSource {
  conversationId: string;
  /** Where the agent is now, and where it was started. Each is the hook's own directory unless it is given. */
  directory?: string;
  startDirectory?: string;
  transcript?: string;
  /** Without the agent's own ID for the turn, each prompt begins one. */
  turn?: string;
  subagent?: string;
}

export type Happening =
  /** After a `compact` or a `resume`, the agent is reminded of a live Run. */
  | { type: "session_opened"; reason: string }
  | { type: "session_closed"; reason: string }
  | { type: "prompt"; text: string }
  /** The agent tells itself that work in the background has ended. */
  | { type: "notification"; ended: { callId: string; exitCode: number | null }[] }
  /** `replaces` is the ID of a call that the agent turned into this one, and whose end will not be told. */
  | { type: "call_began"; call: ToolCall; replaces?: string }
  | { type: "call_ended"; call: ToolCall; result: ToolResult }
  /** Those of these calls whose end was not told have been refused. */
  | { type: "calls_settled"; calls: ToolCall[] }
  | { type: "wait_began"; reason: "permission" | "answer" }
  | { type: "subagent_began" }
  | { type: "subagent_ended"; subagentTranscript?: string }
  | TurnEnd;

export interface TurnEnd {
  type: "turn_ended";
  status: "finished" | "interrupted";
  reply?: string;
  /** The agent says that nothing of its own is still running in the background. */
  isIdle?: boolean;
}

export interface ToolCall {
  /** Without the agent's own ID, an end is matched to its beginning by the other fields. */
  id?: string;
  tool: string;
  /** `read` is any tool that is known to change no file itself. `other` may change any. */
  kind: "shell" | "edit" | "read" | "other";
  command?: string;
  /** What an edit names: absolute, or from the event's `directory`. */
  files?: string[];
}

export interface ToolResult {
  exitCode?: number;
  /** Without any wait for permission. */
  durationMs?: number;
  /** In milliseconds. Unless it is given, the call ended as the hook began. */
  endedAt?: number;
  /** It goes on in the background. */
  isRunning?: boolean;
  output?: string;
  /** What an edited file held before, by the tool's own word: null if there was none, undefined if it does not say. */
  contentBefore?(file: string, contentNow: Buffer | null): Uint8Array | null | undefined;
}

/** All that a hook may say to the agent. */
export interface HookAnswer {
  /** For the model to read, when a session opens or with a prompt. */
  context?: string;
  /** Why the turn may not end yet. */
  sendBack?: string;
}

// Payloads are read with these and not with a schema, whose library takes longer to load than most hooks take to run.

export const stringIn = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

export const countIn = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER ? Math.round(value) : undefined;

export const fieldsIn = (value: unknown): Payload =>
  typeof value === "object" && value !== null ? (value as Payload) : {};

export const listIn = (value: unknown): Payload[] => (Array.isArray(value) ? value.map(fieldsIn) : []);

/** The text of a message, which is a string or a list of parts. A model's reasoning is left out. */
export const messageText = (content: unknown): string =>
  stringIn(content) ??
  listIn(content)
    .flatMap(({ text, thought }) => (!thought && stringIn(text)) || [])
    .join("\n");
