// What a diff does not show, or an undo does not touch, by cause.

import type { Omission } from "../../query/turn-changes.ts";
import { omissionWords, thousands } from "../../reports/words.ts";
import { type Screen, textLine } from "../screen.ts";

const MAX_LISTED = 20;

/** On a terminal, a long list is cut. */
export function firstLines(lines: string[], screen: Screen): string[] {
  if (!screen.isTerminal || lines.length <= MAX_LISTED + 1) return lines;
  const more = `  and ${thousands(lines.length - MAX_LISTED)} more, which --json lists`;
  return [...lines.slice(0, MAX_LISTED), screen.faint(more)];
}

/** `including` is the command that takes in the ambiguous changes. */
export function omissionLines(
  omitted: Omission[],
  heading: string,
  including: string,
  screen: Screen,
): string[] {
  return [...Map.groupBy(omitted, ({ reason }) => reason)].flatMap(([reason, group]) => {
    const paths = group.flatMap(({ path }) => (path === null ? [] : `  ${textLine(path)}`));
    const cause = textLine(omissionWords(reason));
    return [
      `${screen.notable(paths.length > 0 ? `${heading}:` : "Gap:")} ${cause}`,
      ...firstLines(paths, screen),
      ...(reason === "ambiguous" ? [`To include: ${including}`] : []),
    ];
  });
}
