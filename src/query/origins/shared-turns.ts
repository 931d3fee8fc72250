// The shared statements behind some lines, with those of their turns that wrote any.
import { countByOrigin } from "../../attribution/authorship.ts";
import type { EvidenceTurn } from "../../protocol/evidence.ts";
import type { FileLines } from "./turns.ts";

export type SharedBehind = ReturnType<typeof sharedBehind>[number];

/** Oldest first. It is printed as JSON just as it is. `checks`, `runs` and `cost` are of the whole change. */
export function sharedBehind(files: FileLines[]) {
  const byStatement = Map.groupBy(
    files.flatMap(({ lines }) => lines),
    ({ authorship }) => authorship.statement,
  );
  return [...byStatement]
    .flatMap(([statement, lines]) => {
      if (!statement) return [];
      const { created_at, range, checks, turns, runs, cost } = statement.evidence;
      const written = Map.groupBy(
        lines.flatMap(({ authorship }) => authorship.authors),
        ({ turnId }) => turnId,
      );
      return {
        signer: statement.signer,
        tree: statement.tree,
        created_at,
        range,
        lines: countByOrigin(lines),
        turns: turns.filter(({ id }) => written.has(id)).map(sharedTurn),
        checks,
        runs: runs.map(({ id, state, decisions, open_findings }) => ({
          id,
          state,
          decisions,
          open_findings,
        })),
        cost,
      };
    })
    .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
}

/** Its texts are null unless they were shared with `--prompts`. */
export function sharedTurn({
  id,
  conversation_id,
  agent,
  person,
  started_at,
  prompts,
  reply,
  usage,
}: EvidenceTurn) {
  return {
    id,
    conversation_id,
    agent,
    person,
    started_at,
    prompt: prompts.flatMap(({ text }) => text ?? []).join("\n\n") || null,
    reply: reply?.text ?? null,
    models: [...new Set(usage.map(({ model }) => model))],
  };
}
