// Whether a Run is behind a commit or a file, and on what evidence. Pure.
import { digest } from "../protocol/digest.ts";
import type { HashedFile } from "../protocol/file-hash.ts";
import type { Run } from "../run/run.ts";
import { lineageOf, type Output } from "./lineage.ts";
import type { Records } from "./subject.ts";

/** Strongest first. docs/attestations.md says what each means. */
export const MATCH_KINDS = ["tree", "patch", "content", "path", "declared"] as const;

export interface Match {
  kind: (typeof MATCH_KINDS)[number];
  /** The files that bear it out, as the Run knew them. */
  paths: string[];
}

/** What a Run left behind, over all its Actions. */
export interface Footprint {
  outputs: Output[];
  /** Every path that can be part of its change, those that were dirty at its start included. Undefined if not all are listed. */
  reach: Set<string> | undefined;
}

export function footprintOf(run: Run, records: Records): Footprint {
  const lineage = lineageOf(run, records);
  const outputs = lineage.flatMap((action) => action.outputs);
  const { paths, totals } = run.initialGit;
  const isListed = !totals.details_truncated && lineage.every((action) => action.outputs_complete);
  return {
    outputs,
    reach: isListed ? new Set([...paths.keys(), ...outputs.map(({ path }) => path)]) : undefined,
  };
}

const matchOf = (kind: Match["kind"], outputs: Output[]): Match | undefined =>
  outputs.length > 0 ? { kind, paths: [...new Set(outputs.map(({ path }) => path))].sort() } : undefined;

/** `hashes` are by path, with null for a file that is gone. Only what Git showed changed counts. */
export const contentMatch = ({ outputs }: Footprint, hashes: Map<string, string | null>): Match | undefined =>
  matchOf(
    "content",
    outputs.filter(
      ({ path, observed, sha256, reason }) =>
        observed && hashes.get(path) === sha256 && (sha256 !== null || reason === "missing"),
    ),
  );

/** The empty string is the whole worktree. */
export const isWithin = (path: string, place: string): boolean =>
  place === "" || path === place || path.startsWith(`${place}/`);

const EMPTY = digest("");

/** `place` is a file or a directory, and `files` are it and the outputs within it as they are today. */
export function pathMatcher(place: string, files: HashedFile[]): (footprint: Footprint) => Match | undefined {
  const known = files.filter(({ sha256, reason }) => sha256 !== null || reason === "missing");
  const today = new Map(known.map(({ path, sha256 }) => [path, sha256]));
  // The same bytes under another name are a file that was moved since. Empty files are all alike.
  const own = today.get(place);
  const wasMoved = ({ observed, sha256 }: Output) =>
    observed && sha256 !== null && sha256 !== EMPTY && sha256 === own;
  return (footprint) => {
    const within = footprint.outputs.filter(({ path }) => isWithin(path, place));
    return (
      contentMatch(footprint, today) ??
      matchOf("content", footprint.outputs.filter(wasMoved)) ??
      matchOf(
        "path",
        within.filter(({ observed }) => observed),
      ) ??
      matchOf("declared", within)
    );
  };
}
