// What `import` needs of an agent beyond its tokens: which conversations it has, and what was said and done in them.
import type { ToolCall } from "./hook-event.ts";

export interface Past {
  conversations(home: string): PastConversation[];
  /** What the start of a transcript says of the repository that it began in. */
  originOf(path: string): TranscriptOrigin | undefined;
  /** For one transcript, whose lines it is given in order, though not always from the first. */
  activityReader(path: string): (line: Record<string, unknown>) => PastActivity[];
}

export interface PastConversation {
  id: string;
  /** Its own transcripts, oldest first. */
  own: string[];
  subagents(): { id: string; path: string }[];
}

export interface TranscriptOrigin {
  directory: string;
  branch: string | null;
  /** Commits that the agent saw there, perhaps abbreviated. */
  commits: string[];
}

/** Calls have the IDs that the agent's hooks give them. */
export type PastActivity = { at: number } & (
  | { kind: "prompt"; text: string; branch: string | null }
  | { kind: "notification"; callId?: string }
  | { kind: "call"; id: string; tool: string; use: ToolCall["kind"]; command?: string; paths?: string[] }
  | ({ kind: "result"; id: string } & CallEnd)
  /** It stands unless a call follows it before the next prompt. */
  | { kind: "end"; status: "finished" | "interrupted"; reply: string | null }
);

export interface CallEnd {
  exitCode: number | null;
  durationMs?: number;
  /** The command goes on in the background. */
  isRunning?: boolean;
  /** Only of a command that failed. */
  output?: string;
}
