// Foreign text in a GitHub comment. It only ever appears as code, where no markup, mention or link is live.
import { byteSize, clip } from "../../protocol/text.ts";
import { textBlock, textLine } from "../screen.ts";

/** Bots look for their names in the raw comment, code included. A zero-width space hides one from them. */
const withoutMentions = (text: string): string => text.replace(/(?<![A-Za-z0-9])@(?=\w)/g, "@\u200b");

/** On one line, and cut to `limit` bytes. Not for a table, where a pipe would end it. */
export function codeSpan(text: string, limit = 400): string {
  const shown = clip(withoutMentions(textLine(text)), limit) || "(blank)";
  const taken = new Set(shown.match(/`+/g));
  let fence = "`";
  while (taken.has(fence)) fence += "`";
  return taken.size === 0 ? `\`${shown}\`` : `${fence} ${shown} ${fence}`;
}

/** Indented, since no text can close that as it could a fence. It must not follow a list. */
export function codeBlock(text: string, limit: number): string {
  const block = withoutMentions(textBlock(text).trim()).replace(/^/gm, "    ");
  // A cut inside a margin would leave the ellipsis outside the block.
  return clip(block, limit).replace(/\n {0,3}…$/, "…");
}

/** GitHub takes 65,536 characters. A summary has at most six parts of this many bytes, and the rest is short. */
export const SECTION_LIMIT = 10_000;

/** As many as fit. */
export function bulletList(items: string[], none = ""): string {
  const lines: string[] = [];
  let room = SECTION_LIMIT;
  for (const line of items.map((item) => `- ${item}`)) {
    room -= byteSize(line) + 1;
    if (room < 0) return [...lines, `- … and ${items.length - lines.length} more`].join("\n");
    lines.push(line);
  }
  return lines.join("\n") || none;
}
