// The worktree's files, and the origin of the lines of one.
import { type Authorship, countByOrigin, workOf } from "../../attribution/authorship.ts";
import { refusalsOf } from "../../protocol/errors.ts";
import { clip } from "../../protocol/text.ts";
import { type AttributedLine, blameFile, pathInWorktree } from "../../query/origins/blame.ts";
import { worktreePaths } from "../../query/origins/directory.ts";
import type { FileRecords } from "../../query/origins/record.ts";
import { type FileLines, turnHeading, turnsBehind } from "../../query/origins/turns.ts";
import type { Question } from "../question.ts";

const MAX_PROMPT = 400;

const { failure } = refusalsOf<"file_not_found">();

/** Adjacent lines that were written together. */
export interface Stretch {
  /** Counted from 1. */
  from: number;
  to: number;
  origin: AttributedLine["authorship"]["origin"];
  /** The one that wrote them, or those that may have. */
  turnIds: string[];
  /** Whose word it is, unless that of this clone's record. */
  source?: string;
}

function sourceWords({ source, statement }: Authorship): string | undefined {
  if (!statement) return source === "git-ai" ? "from git-ai's notes" : undefined;
  const { name, key, allowed } = statement.signer;
  return allowed ? `shared by ${name ?? key}` : "shared by no allowed signer";
}

export function stretchesOf(lines: AttributedLine[]): Stretch[] {
  const stretches: Stretch[] = [];
  let work: unknown;
  for (const { line, authorship } of lines) {
    const { origin, authors } = authorship;
    const source = sourceWords(authorship);
    const [last, own] = [stretches.at(-1), authors.length > 0 ? workOf(authorship) : `${origin} ${source}`];
    if (last?.to === line - 1 && own === work) last.to = line;
    else
      stretches.push({
        from: line,
        to: line,
        source,
        origin,
        turnIds: authors.flatMap(({ turnId }) => turnId ?? []),
      });
    work = own;
  }
  return stretches;
}

/** By their IDs. */
export const turnsNamedIn = (records: FileRecords, files: FileLines[]) =>
  Object.fromEntries(
    turnsBehind(records, files)
      .map(turnHeading)
      .map((turn) => [turn.id, { ...turn, prompt: turn.prompt && clip(turn.prompt, MAX_PROMPT) }]),
  );

export type NamedTurns = ReturnType<typeof turnsNamedIn>;

export const filesAnswer = async ({ root }: Question) => ({ paths: await worktreePaths(root, "") });

export async function fileAnswer(question: Question) {
  const { repository, root } = question;
  const path = question.required("path");
  // Git still lists a tracked file after its directory has become a symlink to somewhere else.
  const isShown =
    pathInWorktree(repository, root, path) === path && (await worktreePaths(root, path)).includes(path);
  if (!isShown) throw failure("file_not_found", `${path} is no file of this worktree, or Git ignores it.`);
  const { lines, records } = await blameFile(repository, path);
  return {
    path,
    lines: lines.map(({ text }) => text),
    stretches: stretchesOf(lines),
    turns: turnsNamedIn(records, [{ path, lines }]),
    counts: countByOrigin(lines),
    unavailable: records.unavailable,
  };
}
