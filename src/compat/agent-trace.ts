// Agent Trace 0.1.0: one record for each commit.
import { sha256Hex } from "../platform/sha256.ts";
import type { AgentLines } from "./agent-lines.ts";

/** A record names a model with its maker, which only these names tell. */
const MAKERS = [
  [/^claude-/, "anthropic"],
  [/^(gpt-|o\d)/, "openai"],
] as const;

function contributorOf(model: string | null) {
  const maker = MAKERS.find(([pattern]) => pattern.test(model ?? ""))?.[1];
  return { type: "ai", ...(maker && { model_id: `${maker}/${model}` }) };
}

/** `time` is the commit's, in milliseconds. The ID is a UUID of version 8, so the same lines give the same record. */
export function agentTraceRecord(commit: string, time: number, written: AgentLines[], version: string) {
  const files = Array.from(
    Map.groupBy(written, ({ path }) => path),
    ([path, parts]) => ({
      path,
      conversations: parts.map(({ model, ranges }) => ({
        contributor: contributorOf(model),
        ranges: ranges.map(([start_line, end_line]) => ({ start_line, end_line })),
      })),
    }),
  );
  return {
    version: "0.1.0",
    id: sha256Hex(JSON.stringify([commit, files])).replace(
      /^(.{8})(.{4})(.{3})(.{3})(.{12}).*/,
      "$1-$2-8$3-8$4-$5",
    ),
    timestamp: new Date(time).toISOString(),
    vcs: { type: "git", revision: commit },
    tool: { name: "slipway", version },
    files,
  };
}
