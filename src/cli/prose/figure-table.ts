// What `usage` and `stats` print alike: tables of figures, and the lines under them.

import stringWidth from "string-width";
import type { Unavailable } from "../../reports/stats/report.ts";
import { type Screen, textLine } from "../screen.ts";
import { table } from "./table.ts";

/** Columns, by their headings. */
interface Layout {
  /** Set to the right. */
  figures: string[];
  /** In a terminal that is too narrow for them, these go on a line of their own under each row. */
  details?: string[];
}

export function figureTable(screen: Screen, headings: string[], rows: string[][], layout: Layout): string {
  const { figures, details = [] } = layout;
  const widths = headings.map((heading, column) =>
    figures.includes(heading)
      ? rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), heading.length)
      : 0,
  );
  const lay = (isShown: (heading: string) => boolean) => {
    const cells = (row: string[]) =>
      row.flatMap((cell, column) =>
        isShown(headings[column] ?? "") ? cell.padStart(widths[column] ?? 0) : [],
      );
    return table(screen, cells(headings), rows.map(cells)).split("\n");
  };

  const whole = lay(() => true);
  if (!screen.isTerminal || whole.every((line) => stringWidth(line) <= screen.width()))
    return whole.join("\n");
  const [header, ...lines] = lay((heading) => !details.includes(heading));
  const folded = rows.flatMap((row, index) => {
    const texts = details
      .map((heading) => row[headings.indexOf(heading)])
      .filter((text) => text && text !== "-");
    return texts.length > 0 ? [lines[index], screen.faint(`  ${texts.join(", ")}`)] : lines[index];
  });
  return [header, ...folded].join("\n");
}

export const unavailableLines = (unavailable: Unavailable[], screen: Screen): string[] =>
  unavailable.map(({ code, detail }) => `${screen.bad("Unavailable:")} ${textLine(detail)} (${code})`);

/** Blocks of lines, with an empty line between those that have any. */
export const paragraphs = (...blocks: string[][]): string =>
  blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
