// git-ai's notes, `authorship/3.0.0`: for one commit, who wrote the lines that it added.
import * as v from "valibot";
import { sha256Hex } from "../platform/sha256.ts";
import type { AgentLines } from "./agent-lines.ts";

export const GIT_AI_REF = "refs/notes/ai";
export const MAX_NOTE_BYTES = 4 * 1024 * 1024;

const agents = v.record(v.string(), v.object({ agent_id: v.object({ tool: v.string() }) }));
const metadata = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    schema_version: v.pipe(v.string(), v.startsWith("authorship/3.")),
    prompts: agents,
    sessions: v.optional(agents, {}),
  }),
);

/** By path, the lines that a note gives to an agent: from and to, counted from 1. Undefined if it is malformed. */
export function parseGitAiNote(note: string): Map<string, [number, number][]> | undefined {
  const lines = note.split(/\r?\n/);
  const divider = lines.indexOf("---");
  const parsed = v.safeParse(metadata, lines.slice(divider + 1).join("\n"));
  if (divider < 0 || !parsed.success) return undefined;
  const { prompts, sessions } = parsed.output;

  const files = new Map<string, [number, number][]>();
  let ranges: [number, number][] | undefined;
  for (const line of lines.slice(0, divider).filter(Boolean)) {
    if (!line.startsWith(" ")) {
      const path = line.replace(/^"(.*)"$/s, "$1");
      ranges = files.get(path) ?? [];
      files.set(path, ranges);
      continue;
    }
    const [, key = "", list] = /^ {2}(\S+) (\S+)$/.exec(line) ?? [];
    if (!ranges || !list) return undefined;
    const isAgent = Object.hasOwn(prompts, key) || Object.hasOwn(sessions, key.split("::")[0] ?? "");
    for (const range of list.split(",")) {
      const [, from, to = from] = /^([1-9]\d{0,8})(?:-(\d{1,9}))?$/.exec(range) ?? [];
      if (!from || Number(to) < Number(from)) return undefined;
      if (isAgent) ranges.push([Number(from), Number(to)]);
    }
  }
  return files;
}

/** Undefined if there is nothing to say. The format cannot hold a path with a line end, so that is left out. */
export function gitAiNote(commit: string, written: AgentLines[]): string | undefined {
  const sessions: Record<string, unknown> = {};
  const lines: string[] = [];
  for (const [path, parts] of Map.groupBy(written, ({ path }) => path)) {
    if (/[\r\n]/.test(path)) continue;
    lines.push(/\s|^"|^---$/.test(path) ? `"${path}"` : path);
    for (const { agent, conversationId, turnId, model, ranges } of parts) {
      const session = `s_${sha256Hex(`${agent}:${conversationId}`).slice(0, 14)}`;
      sessions[session] = { agent_id: { tool: agent, id: conversationId, model: model ?? "unknown" } };
      const list = ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`));
      lines.push(`  ${session}::t_${turnId.slice(0, 14)} ${list.join(",")}`);
    }
  }
  const about = { schema_version: "authorship/3.0.0", base_commit_sha: commit, prompts: {}, sessions };
  return lines.length > 0 ? [...lines, "---", JSON.stringify(about), ""].join("\n") : undefined;
}
