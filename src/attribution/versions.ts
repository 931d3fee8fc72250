// The versions of a file whose lines have been given an origin, and how those lines are found again in other content.
import { Buffer } from "node:buffer";
import {
  type Authorship,
  eitherOf,
  haveOneWriter,
  isKnown,
  UNKNOWN_AUTHORSHIP,
  workOf,
} from "./authorship.ts";
import type { Lines, LineTable } from "./lines.ts";
import { pairLines } from "./pairing.ts";

/** Without its white space, a line this long is evidence even if neither of its neighbours matches. */
const LONG_LINE = 20;
/** A search ends after this many versions that have some line that is sought, and yet are no evidence for it. */
const MAX_MISSES = 16;

export interface Version {
  lines: Lines;
  /** One for each line. */
  authorships: Authorship[];
  /** The earliest time at which it can have existed, in milliseconds. */
  since: number;
  /** The worktree and the branch. */
  place: string;
}

/** Lines that follow one another on both sides, each with its authorship in the version. */
type MatchingRun = { line: number; authorship: Authorship }[];

export class Versions {
  readonly #table: LineTable;
  /** Oldest first. */
  readonly #all: Version[] = [];
  /** By a line's ID: who first wrote it and when, and since when someone else has written it too. */
  readonly #writings = new Map<number, { first: Authorship; since: number; contestedSince: number }>();

  constructor(table: LineTable) {
    this.#table = table;
  }

  add(version: Version): void {
    this.#all.push(version);
  }

  noteWritten(id: number, authorship: Authorship, since: number): void {
    const writing = this.#writings.get(id);
    if (!writing) this.#writings.set(id, { first: authorship, since, contestedSince: Infinity });
    else {
      writing.since = Math.min(writing.since, since);
      if (!haveOneWriter(writing.first, authorship))
        writing.contestedSince = Math.min(writing.contestedSince, since);
    }
  }

  /** The authorship of each of the lines `wanted`, by the versions that can have existed before `deadline`. */
  recall(lines: Lines, wanted: number[], deadline: number): Authorship[] {
    const same = this.#all.filter((each) => each.since < deadline && areSame(each.lines, lines));
    const latest = same.at(-1);
    if (!latest) return this.search(lines, wanted, deadline);
    // Two agents that were given one task, each in a worktree of its own, may have written the same.
    const rivals = new Map(same.map((each) => [each.place, each]));
    rivals.delete(latest.place);
    return wanted.map((line) => {
      let authorship = latest.authorships[line] as Authorship;
      for (const rival of rivals.values())
        authorship = eitherOf(authorship, rival.authorships[line] as Authorship);
      return authorship;
    });
  }

  /** `recall` by partial matches, the latest version first. Only a telling line shows that a version is related. */
  search(lines: Lines, wanted: number[], deadline: number): Authorship[] {
    const idOf = (line: number) => lines.ids[line] as number;
    const writingOf = (line: number) => this.#writings.get(idOf(line));
    const isContested = (line: number) => (writingOf(line)?.contestedSince ?? Infinity) < deadline;
    const pending = new Set(wanted.filter((line) => (writingOf(line)?.since ?? Infinity) < deadline));
    const isDistinct = this.#distinctIn(lines);
    const isTelling = (line: number) => isDistinct(line) && !isContested(line);
    const sought = new Set([...pending].filter(isTelling).map(idOf));
    const isEvidence = (run: MatchingRun) =>
      run.some(
        ({ line, authorship }) =>
          sought.has(idOf(line)) &&
          isKnown(authorship) &&
          (run.length > 1 || this.#table.squeezed(idOf(line)).length >= LONG_LINE),
      );

    const found = new Map<number, Authorship>();
    let misses = 0;
    for (let index = this.#all.length - 1; index >= 0 && sought.size > 0 && misses < MAX_MISSES; index--) {
      const version = this.#all[index] as Version;
      if (version.since >= deadline || !version.lines.ids.some((id) => sought.has(id))) continue;
      const runs = this.#matchingRuns(version, lines);
      if (!runs.some(isEvidence)) {
        misses++;
        continue;
      }
      for (const run of runs) {
        for (const { line, authorship } of trusted(run, lines, isTelling, isContested)) {
          if (!isKnown(authorship) || !pending.delete(line)) continue;
          found.set(line, authorship);
          sought.delete(idOf(line));
        }
      }
    }
    return wanted.map((line) => found.get(line) ?? UNKNOWN_AUTHORSHIP);
  }

  /** The lines that one version surely has too, known or not, by their index in `lines`. */
  sharedWith(version: Version, lines: Lines): Map<number, Authorship> {
    const isDistinct = this.#distinctIn(lines);
    const shared = this.#matchingRuns(version, lines).flatMap((run) =>
      trusted(run, lines, isDistinct, () => false),
    );
    return new Map(shared.map(({ line, authorship }) => [line, authorship]));
  }

  /** Whether a line is neither common nor repeated in the file. */
  #distinctIn({ ids }: Lines): (line: number) => boolean {
    let isRepeated: Map<number, boolean> | undefined;
    return (line) => {
      if (this.#table.isCommon(ids[line] as number)) return false;
      isRepeated ??= ids.reduce((seen, id) => seen.set(id, seen.has(id)), new Map<number, boolean>());
      return !isRepeated.get(ids[line] as number);
    };
  }

  #matchingRuns(version: Version, lines: Lines): MatchingRun[] {
    const { sources } = pairLines(this.#table, version.lines, lines);
    const runs: MatchingRun[] = [];
    let next = -1;
    for (const [line, source] of sources.entries()) {
      const isMatch = source >= 0 && version.lines.ids[source] === lines.ids[line];
      if (isMatch && source !== next) runs.push([]);
      if (isMatch) runs.at(-1)?.push({ line, authorship: version.authorships[source] as Authorship });
      next = isMatch ? source + 1 : -1;
    }
    return runs;
  }
}

/**
 * A line that tells nothing by itself, such as `}`, counts only in a run with a telling line: one that was written
 * together with it, or any at all if both its neighbours match and nobody else ever wrote its like.
 */
function trusted(
  run: MatchingRun,
  { ids }: Lines,
  isTelling: (line: number) => boolean,
  isContested: (line: number) => boolean,
): MatchingRun {
  const works = new Set(
    run.filter(({ line }) => isTelling(line)).map(({ authorship }) => workOf(authorship)),
  );
  return run.filter(({ line, authorship }, index) => {
    const isInside = (index > 0 || line === 0) && (index < run.length - 1 || line === ids.length - 1);
    return works.has(workOf(authorship)) || (works.size > 0 && isInside && !isContested(line));
  });
}

const areSame = (a: Lines, b: Lines): boolean =>
  a.ids.length === b.ids.length && Buffer.from(a.ids.buffer).equals(Buffer.from(b.ids.buffer));
