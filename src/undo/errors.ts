import { refusalsOf } from "../protocol/errors.ts";

export const { failure: undoRefusal } = refusalsOf<
  | "nothing_to_undo"
  | "undo_ambiguous"
  | "undo_conflict"
  | "undo_elsewhere"
  | "undo_outdated"
  | "undo_needs_snapshots"
  | "undo_failed"
  | "undo_interrupted"
  | "undo_busy"
  | "confirmation_required"
>();

const MAX_NAMED = 50;

/** Indented lines for a message. */
export function listed(lines: string[]): string {
  const more = lines.length > MAX_NAMED ? [`and ${lines.length - MAX_NAMED} more`] : [];
  return [...lines.slice(0, MAX_NAMED), ...more].map((line) => `  ${line}\n`).join("");
}
