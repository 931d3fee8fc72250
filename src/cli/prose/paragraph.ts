import wrapAnsi from "wrap-ansi";
import { type Screen, textLine } from "../screen.ts";

const MAX_COLUMNS = 100;

/** Text of any origin, broken between words on a terminal. Later lines hang under the end of `bullet`. */
export function paragraph(screen: Screen, text: string, bullet = ""): string {
  if (!screen.isTerminal) return bullet + textLine(text);
  const lines = wrapAnsi(textLine(text), Math.min(screen.width(), MAX_COLUMNS) - bullet.length);
  return bullet + lines.replaceAll("\n", `\n${" ".repeat(bullet.length)}`);
}
