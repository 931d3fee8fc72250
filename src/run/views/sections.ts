// Lists under headings, made to fit a size so that no long list or text crowds out the others.
import { byteSize, clip, normaliseLineEnds, trimSpace } from "../../protocol/text.ts";

export interface HeadedList {
  heading: string;
  /** A one-word heading, for the labelled lines of a command's reply. */
  label: string;
  /** The most important first. */
  items: string[];
}

export type FittedSection = Omit<HeadedList, "items"> & { text: string };

/** A text is left out rather than cut shorter than this. */
const MIN_ITEM = 400;
const OMISSION_ROOM = 48;

const omission = (count: number): string[] => (count > 0 ? [`- [${count} more; see slipway show]`] : []);

/** Later lines are indented, so that no text can pass for a heading of ours. */
export const bullet = (text: string): string =>
  `- ${trimSpace(normaliseLineEnds(text)).replaceAll("\n", "\n  ")}`;

export const sectionsText = (sections: FittedSection[]): string =>
  sections.map(({ heading, text }) => `${heading}:\n${text}`).join("\n");

/** The sections that have items, such that their `sectionsText` is within `limit` bytes. */
export const fitSections = (sections: HeadedList[], limit: number): FittedSection[] =>
  fit(sections, limit, bullet, cutToFit);

/**
 * Like `fitSections`, for text that will be stored. Each item is kept whole or left out, because `redact` could not
 * find a secret that had been cut in two.
 */
export const fitSectionsUncut = (sections: HeadedList[], limit: number): FittedSection[] =>
  fit(sections, limit, (text) => `- ${text}`, keepWholeLines);

function fit(
  sections: HeadedList[],
  limit: number,
  format: (item: string) => string,
  choose: (lines: string[], room: number) => string[],
): FittedSection[] {
  const lists = sections
    .filter(({ items }) => items.length > 0)
    .map(({ items, ...names }) => ({ names, lines: items.map(format) }));
  const frames = sum(lists.map(({ names }) => lineSize(`${names.heading}:`) + OMISSION_ROOM));
  const needs = lists.map(({ lines }) => sum(lines.map(lineSize)));
  const room = fairShare(needs, limit - frames);
  return lists.map(({ names, lines }) => {
    const kept = choose(lines, room);
    return { ...names, text: [...kept, ...omission(lines.length - kept.length)].join("\n") };
  });
}

function cutToFit(lines: string[], room: number): string[] {
  let least = 0;
  const kept = lines.filter((line) => {
    least += Math.min(lineSize(line), MIN_ITEM);
    return least <= room;
  });
  const share = fairShare(kept.map(lineSize), room);
  return kept.map((line) => clip(line, share - 1));
}

function keepWholeLines(lines: string[], room: number): string[] {
  let left = room;
  return lines.filter((line) => {
    const fits = lineSize(line) <= left;
    if (fits) left -= lineSize(line);
    return fits;
  });
}

/** The largest cap on each of `needs` that keeps their sum within `room`. Infinity if they all fit uncapped. */
function fairShare(needs: number[], room: number): number {
  let left = room;
  for (const [index, need] of needs.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (needs.length - index));
    if (need > share) return share;
    left -= need;
  }
  return Infinity;
}

const lineSize = (line: string): number => byteSize(line) + 1;
const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
