// What `undo` leaves in a conversation, and from that, which changes are still in effect.
import type { ConversationEventOf, FileChange } from "./events.ts";
import { coversPath } from "./path-filter.ts";

export type UndoEvent = ConversationEventOf<"undo_planned" | "undo_began" | "undo_ended"> & { at: string };

/** What a turn of `undo` set out to do. The turn's `changes` are what was then seen to happen. */
export interface UndoRecord extends Omit<ConversationEventOf<"undo_began">, "type" | "turn"> {
  files: FileChange[];
  /** It was killed, so any of its files may be as before or as planned. */
  isUnfinished: boolean;
}

/** An undo that took back changes of this conversation. Its own turn may be in another. */
export type EndedUndo = Omit<ConversationEventOf<"undo_ended">, "type"> & { at: string };

interface UndoTurnState {
  key: string;
  startedAt: string;
  endedAt: string | null;
  undo: UndoRecord;
}

/** `events` are in the order recorded, and `idOf` gives the ID of the turn with a key. */
export function foldUndos(
  events: UndoEvent[],
  idOf: (key: string) => string,
): { turns: UndoTurnState[]; ended: EndedUndo[] } {
  const [turns, ended] = [new Map<string, UndoTurnState>(), new Map<string, EndedUndo>()];
  const plans = new Map<string, FileChange[][]>();
  const unfinished = new Map<string, UndoRecord>();
  for (const event of events) {
    if (event.type === "undo_planned") plans.set(event.turn, [...(plans.get(event.turn) ?? []), event.files]);
    else if (event.type === "undo_began") {
      const { type: _, turn: key, at, ...began } = event;
      // What a later attempt plans for a file replaces what the killed one did not get to write.
      const files = new Map(
        plans.get(key)?.flatMap((part) => part.map((file) => [file.path_hex ?? file.path, file])),
      );
      const undo = { ...began, files: [...files.values()], isUnfinished: true };
      turns.set(idOf(key), { key, startedAt: turns.get(idOf(key))?.startedAt ?? at, endedAt: null, undo });
      unfinished.set(idOf(key), undo);
    } else {
      const own = turns.get(event.turn_id);
      if (own) own.endedAt = event.at;
      if (own && event.status === "rolled_back") own.undo.files = [];
      if (event.status === "done") ended.set(event.turn_id, event);
      // Once a killed undo is reversed, or another has dealt with its turns, there is nothing left to finish.
      const settled = new Set(event.status === "done" ? event.turn_ids : []);
      for (const [id, undo] of unfinished) {
        if (id !== event.turn_id && ![id, ...undo.turn_ids].some((each) => settled.has(each))) continue;
        undo.isUnfinished = false;
        unfinished.delete(id);
      }
    }
  }
  return { turns: [...turns.values()], ended: [...ended.values()] };
}

/** A change of one file in one turn. */
export interface ChangeRef {
  turnId: string;
  path: string;
  at: string;
  isAmbiguous: boolean;
}

/** `undos` are oldest first. An undo that was itself undone does not count. */
export function isUndone(undos: readonly EndedUndo[], change: ChangeRef): boolean {
  const undoneTurns = new Set<string>();
  for (const undo of undos.toReversed()) {
    if (undoneTurns.has(undo.turn_id) || !coversPath(undo.paths, change.path)) continue;
    const isCovered = undo.at >= change.at && (undo.includes_ambiguous || !change.isAmbiguous);
    if (isCovered && undo.turn_ids.includes(change.turnId)) return true;
    for (const id of undo.turn_ids) undoneTurns.add(id);
  }
  return false;
}
