// What happened to one line after it was written.
import type { AppliedChange } from "../../attribution/file-history.ts";
import { pairLines } from "../../attribution/pairing.ts";
import type { Blame, BlamedLine } from "./blame.ts";
import type { TurnInConversation } from "./record.ts";
import { turnHeading } from "./turns.ts";

/** The strongest first. `nearby` is a change within this many lines, and `file` one elsewhere. */
const TOUCHES = ["rewrote", "moved", "reindented", "nearby", "file"] as const;
const NEARBY_LINES = 3;

export type Touch = (typeof TOUCHES)[number];

/** The later turns that changed the file while it held this line, oldest first. */
export function laterTurns(blame: Blame, line: BlamedLine) {
  const { seenAt, authors } = line.authorship;
  const touches = new Map<string | null, Touch>();
  for (const step of blame.history.steps) {
    const { by, at } = step.change;
    const turnId = by.authors[0]?.turnId ?? null;
    if (by.origin !== "agent" || at <= (seenAt ?? 0) || authors.some((each) => each.turnId === turnId))
      continue;
    const touch = touchOf(step, blame, line);
    if (touch && TOUCHES.indexOf(touch) < TOUCHES.indexOf(touches.get(turnId) ?? "file") + 1)
      touches.set(turnId, touch);
  }
  return [...touches].flatMap(([turnId, touch]) => {
    const known = blame.records.turn(turnId);
    return known ? [{ ...turnHeading(known), touch }] : [];
  });
}

/** Undefined if the line was not there before the step. */
function touchOf(
  { change, before, after }: AppliedChange,
  { history, content }: Blame,
  line: BlamedLine,
): Touch | undefined {
  // The other half of a move tells of it.
  if (!before || !after || change.after === null) return undefined;
  const isThere = ({ lines, authorships }: typeof before) =>
    lines.ids.findIndex(
      (id, index) => id === content.ids[line.line - 1] && authorships[index] === line.authorship,
    );
  const source = isThere(before);
  if (source < 0) return undefined;
  const { sources } = pairLines(history.table, before.lines, after.lines);
  const place = sources.indexOf(source);
  if (place < 0) return "rewrote";
  if (change.movedFrom !== undefined) return "moved";
  if (before.lines.indents[source] !== after.lines.indents[place]) return "reindented";
  for (let step = -NEARBY_LINES; step <= NEARBY_LINES; step++)
    if (before.lines.ids[source + step] !== after.lines.ids[place + step]) return "nearby";
  return "file";
}

/** The shell commands of the turn that were not over by `time`. Whether any was a test is for the reader to judge. */
export const commandsAfter = ({ turn }: TurnInConversation, time: number) =>
  [...turn.calls.values()]
    .filter(({ began, ended }) => began.kind === "shell" && Date.parse(ended?.at ?? began.at) >= time)
    .map(({ began, ended }) => ({
      command: began.command ?? null,
      exit_code: ended?.exit_code ?? null,
      at: began.at,
    }));
