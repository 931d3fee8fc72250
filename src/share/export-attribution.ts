// Gives the agents' lines of some commits to other tools, in their formats. No prompt or reply is included.
import type { AgentLines } from "../compat/agent-lines.ts";
import { agentTraceRecord } from "../compat/agent-trace.ts";
import { GIT_AI_REF, gitAiNote } from "../compat/git-ai.ts";
import { repliesByTurn } from "../conversation/usage.ts";
import type { Repository } from "../engine/repository.ts";
import { findCommit, readCommitHeader } from "../git/commit.ts";
import { gitLines } from "../git/git.ts";
import { listNotes, writeNote } from "../git/notes.ts";
import { hasAnyCommit } from "../git/objects.ts";
import { usageError } from "../protocol/errors.ts";
import type { AttributedLine } from "../query/origins/blame.ts";
import { attributeRange } from "../query/origins/range.ts";

/** `target` is a commit or `BASE..TIP`. A commit that has a note keeps it, whoever wrote that. */
export async function writeGitAiNotes(repository: Repository, target: string) {
  const root = repository.workspace.worktree_root;
  const existing = await listNotes(root, GIT_AI_REF);
  const result = { ref: GIT_AI_REF, written: [] as string[], kept: [] as string[] };
  for (const commit of await commitsOf(root, target)) {
    if (existing.has(commit)) {
      result.kept.push(commit);
      continue;
    }
    const note = gitAiNote(commit, (await agentLinesOf(repository, commit)).written);
    if (note === undefined) continue;
    await writeNote(root, GIT_AI_REF, commit, note);
    result.written.push(commit);
  }
  return result;
}

/** One for each commit that adds a line of an agent's, oldest first. `version` is slipway's. */
export async function agentTraceRecords(repository: Repository, target: string, version: string) {
  const records = [];
  for (const commit of await commitsOf(repository.workspace.worktree_root, target)) {
    const { time, written } = await agentLinesOf(repository, commit);
    if (written.length > 0) records.push(agentTraceRecord(commit, time, written, version));
  }
  return records;
}

/** Without merges, whose lines belong to the commits that they bring. */
async function commitsOf(root: string, target: string): Promise<string[]> {
  const names = /^(?!:\/)(.*?)\.\.\.?(.*)$/.exec(target)?.slice(1) ?? [target];
  const ends = await Promise.all(names.map((name) => findCommit(root, name || "HEAD")));
  if (target === "" || ends.includes(undefined))
    throw usageError("invalid_usage", `--export takes a commit or BASE..HEAD, and "${target}" is neither.`);
  const range = ends.length === 1 ? `${ends[0]}^!` : ends.join("..");
  return gitLines(root, ["rev-list", "--reverse", "--no-merges", range, "--"]);
}

async function agentLinesOf(
  repository: Repository,
  commit: string,
): Promise<{ time: number; written: AgentLines[] }> {
  const root = repository.workspace.worktree_root;
  const { parent, time } = await readCommitHeader(root, commit);
  // A shallow clone cannot tell what its oldest commit added.
  if (parent && !(await hasAnyCommit(root, [parent]))) return { time, written: [] };
  const { files, records } = await attributeRange(repository, { base: parent, tip: commit });
  const replies = new Map(records.conversations.flatMap((conversation) => [...repliesByTurn(conversation)]));
  const written = files.flatMap(({ path, lines }) => {
    const byAgents = lines.filter(({ authorship }) => authorship.origin === "agent");
    return [...Map.groupBy(byAgents, ({ authorship }) => authorship.authors[0]?.turnId ?? null)].flatMap(
      ([turnId, own]) => {
        const known = records.turn(turnId);
        if (!known) return [];
        const { conversation, turn } = known;
        const [model = null, ...others] = new Set(replies.get(turn)?.map((reply) => reply.model));
        const who = { agent: conversation.agent, conversationId: conversation.id, turnId: turn.id };
        return [{ path, ...who, model: others.length === 0 ? model : null, ranges: rangesOf(own) }];
      },
    );
  });
  return { time, written };
}

function rangesOf(lines: AttributedLine[]): AgentLines["ranges"] {
  const ranges: AgentLines["ranges"] = [];
  for (const { line } of lines) {
    const last = ranges.at(-1);
    if (last?.[1] === line - 1) last[1] = line;
    else ranges.push([line, line]);
  }
  return ranges;
}
