// Which turns a command line asks to undo.
import { CONVERSATIONS } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";
import { usageError } from "../protocol/errors.ts";
import { runCommand } from "../protocol/next.ts";
import { type Subject, selectSubject } from "../query/subject.ts";
import {
  type ChangeFilter,
  changingTurns,
  defaultTurn,
  lastChangeAt,
  type TurnIn,
  turnsOf,
} from "../query/turn-changes.ts";
import { undoRefusal } from "./errors.ts";

export interface UndoTarget extends ChangeFilter {
  /** A turn or a conversation. */
  reference: string | undefined;
  /** A turn, which is undone together with all later ones. */
  since: string | undefined;
}

/** Turns to undo, oldest first, or else an undo that was killed and is to be finished. */
export type UndoSelection = { turns: TurnIn[] } | { unfinished: TurnIn };

export async function selectForUndo(repository: Repository, target: UndoTarget): Promise<UndoSelection> {
  const turns = await turnsNamed(repository, target);
  const isBare = target.reference === undefined && target.since === undefined;
  if (isBare && turns[0]?.turn.undo) return { unfinished: turns[0] };

  // The same command again finishes what it began.
  const ids = turns.map(({ turn }) => turn.id);
  const conversation = turns.at(-1)?.conversation;
  const turn = conversation?.turns.findLast(({ undo }) => {
    if (!undo?.isUnfinished || undo.worktree !== repository.workspace.worktree_root) return false;
    if (isBare && target.paths.length === 0) return undo.turn_ids.includes(ids[0] ?? "");
    const asked = [ids, target.paths, target.includesAmbiguous];
    return JSON.stringify([undo.turn_ids, undo.paths, undo.includes_ambiguous]) === JSON.stringify(asked);
  });
  return conversation && turn ? { unfinished: { conversation, turn } } : { turns };
}

async function turnsNamed(repository: Repository, target: UndoTarget): Promise<TurnIn[]> {
  const subject =
    target.reference === undefined ? undefined : await selectRecorded(repository, target.reference);
  if (target.since !== undefined) return turnsSince(repository, target.since, subject);
  if (subject) return turnsOf(repository, subject);
  const latest = await defaultTurn(repository, target);
  if (latest) return [latest];
  const message = "No recorded turn has changes in this worktree that are not undone.";
  throw undoRefusal("nothing_to_undo", message, CONVERSATIONS.list);
}

/** Those of one conversation, or else of all that changed this worktree. */
async function turnsSince(repository: Repository, reference: string, within: RecordedSubject | undefined) {
  const subject = await selectRecorded(repository, reference);
  const [first] = subject.kind === "turn" ? await turnsOf(repository, subject) : [];
  if (!first) throw usageError("invalid_usage", `--since takes a turn, and ${reference} is a conversation.`);
  if (within && (within.kind === "turn" || within.id !== first.conversation.id))
    throw usageError("invalid_usage", "Give --since alone, or with the conversation that its turn is in.");

  const { startedAt } = first.turn;
  const candidates = within ? await turnsOf(repository, within) : [];
  for await (const found of within ? [] : changingTurns(repository)) {
    if (lastChangeAt(found.turn) < startedAt) break;
    candidates.push(found);
  }
  const later = candidates.filter(
    ({ turn }) => !turn.undo && turn.id !== first.turn.id && turn.startedAt >= startedAt,
  );
  return [first, ...later.sort((a, b) => Date.parse(a.turn.startedAt) - Date.parse(b.turn.startedAt))];
}

type RecordedSubject = Exclude<Subject, { kind: "run" }>;

async function selectRecorded(repository: Repository, reference: string): Promise<RecordedSubject> {
  const subject = await selectSubject(repository, reference);
  if (subject.kind !== "run") return subject;
  const message = `${reference} is a Run. Name one of its conversations or turns.`;
  throw usageError("invalid_usage", message, runCommand("show-run", ["show", subject.id]));
}
