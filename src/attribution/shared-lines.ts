// Finds the lines that a piece of evidence describes in some version of their file, by their fingerprints alone.
import { type EvidenceFile, FINGERPRINT_DIGITS } from "../protocol/evidence.ts";
import { lineFingerprint } from "./fingerprints.ts";
import type { LineTable } from "./lines.ts";

export type AddedStretch = EvidenceFile["added"][number];

/** A version of a file, as evidence would know it. Lines are counted from 0. */
export interface FingerprintedFile {
  fingerprints: string[];
  /** Whether anyone might have written the line. */
  isCommon(line: number): boolean;
}

export function fingerprintFile(table: LineTable, bytes: Buffer): FingerprintedFile {
  const { ids } = table.read(bytes);
  return {
    fingerprints: Array.from(ids, (id) => lineFingerprint(table, id)),
    isCommon: (line) => table.isCommon(ids[line] as number),
  };
}

const FINGERPRINT = new RegExp(`.{${FINGERPRINT_DIGITS}}`, "g");
const fingerprintsIn = ({ fingerprints }: { fingerprints: string }): string[] =>
  fingerprints.match(FINGERPRINT) ?? [];

/** By its place in the evidence's tree. A line of context has no `stretch`. */
type StatedLines = Map<number, { fingerprint: string; stretch?: AddedStretch }>;

function statedLines({ added, context }: EvidenceFile): StatedLines {
  const lines: StatedLines = new Map();
  for (const each of [...context, ...added])
    for (const [index, fingerprint] of fingerprintsIn(each).entries())
      lines.set(each.start - 1 + index, {
        fingerprint,
        stretch: "origin" in each ? (each as AddedStretch) : undefined,
      });
  return lines;
}

/** For each line of `version` that is one which the change added, the stretch that describes it. */
export function findAddedLines(file: EvidenceFile, version: FingerprintedFile): Map<number, AddedStretch> {
  const stated = statedLines(file);
  const isUnmoved = stated
    .entries()
    .every(([line, { fingerprint }]) => version.fingerprints[line] === fingerprint);
  const pairs = isUnmoved ? [...stated.keys()].map((line) => [line, line] as const) : align(stated, version);
  return new Map(
    pairs.flatMap(([line, place]) => {
      const stretch = stated.get(line)?.stretch;
      return stretch ? [[place, stretch]] : [];
    }),
  );
}

/** Each stated line with its place. A distinctive line that occurs once on each side takes its neighbours along. */
function align(stated: StatedLines, version: FingerprintedFile): [line: number, place: number][] {
  const inVersion = uniquePlaces(version.fingerprints.entries());
  const inEvidence = uniquePlaces(stated.entries().map(([line, { fingerprint }]) => [line, fingerprint]));
  const places = new Map<number, number>();
  for (const [fingerprint, line] of inEvidence) {
    const place = inVersion.get(fingerprint);
    if (line !== undefined && place !== undefined && !version.isCommon(place)) places.set(line, place);
  }
  const taken = new Set(places.values());
  function extend([from, at]: [number, number], step: 1 | -1): void {
    for (let [line, place] = [from + step, at + step]; ; line += step, place += step) {
      if (!stated.has(line) || places.has(line) || taken.has(place)) return;
      if (stated.get(line)?.fingerprint !== version.fingerprints[place]) return;
      places.set(line, place);
      taken.add(place);
    }
  }
  // The change's own lines choose first, since someone else may have put a `}` of their own next to the context.
  const { added = [], context = [] } = Object.groupBy(places, ([line]) =>
    stated.get(line)?.stretch ? "added" : "context",
  );
  for (const anchors of [added, context])
    for (const step of [1, -1] as const) for (const anchor of anchors) extend(anchor, step);
  return runsOf(places)
    .filter((run) => isConvincing(run, stated, version))
    .flat();
}

/** Undefined for a fingerprint that occurs more than once. */
function uniquePlaces(lines: Iterable<[number, string]>): Map<string, number | undefined> {
  const places = new Map<string, number | undefined>();
  for (const [line, fingerprint] of lines)
    places.set(fingerprint, places.has(fingerprint) ? undefined : line);
  return places;
}

/** The pairs that follow each other on both sides. */
function runsOf(places: Map<number, number>): [number, number][][] {
  const runs: [number, number][][] = [];
  for (const [line, place] of [...places].sort(([a], [b]) => a - b)) {
    if (places.get(line - 1) !== place - 1) runs.push([]);
    runs.at(-1)?.push([line, place]);
  }
  return runs;
}

/** One line alone may have been written again by someone else, unless it has all the context that was stated. */
function isConvincing(run: [number, number][], stated: StatedLines, version: FingerprintedFile): boolean {
  const first = run[0]?.[0] ?? 0;
  const isWhole = !stated.has(first - 1) && !stated.has(first + run.length);
  return isWhole || run.filter(([, place]) => !version.isCommon(place)).length >= 2;
}

/** Of the lines that the change added to a file, how many are in any of `versions`. Common ones prove nothing. */
export function countSurvivors(
  file: EvidenceFile,
  versions: FingerprintedFile[],
): { found: number; missing: number } {
  const isCommon = new Map(
    versions.flatMap((version) =>
      version.fingerprints.map((each, line) => [each, version.isCommon(line)] as const),
    ),
  );
  const counts = { found: 0, missing: 0 };
  for (const fingerprint of new Set(file.added.flatMap(fingerprintsIn)))
    if (!isCommon.get(fingerprint)) counts[isCommon.has(fingerprint) ? "found" : "missing"]++;
  return counts;
}
