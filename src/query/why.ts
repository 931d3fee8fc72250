// Finds the Runs behind a commit or a path. The number of Git processes does not grow with that of Runs.

import type { Repository } from "../engine/repository.ts";
import { type Commit, hashChanges, treesWithPatch } from "../git/commit.ts";
import { toText } from "../git/file-names.ts";
import { digest } from "../protocol/digest.ts";
import type { HashedFile } from "../protocol/snapshot.ts";
import { lineageOf, type Output } from "../reports/lineage.ts";
import type { RunRecords } from "../reports/timeline.ts";
import type { Run } from "../run/run.ts";
import { finalTree } from "../run/unresolved.ts";
import type { KnownRuns } from "./known-runs.ts";

/** How many starting commits a patch is tried on. Each costs four Git processes. */
const MAX_BASES = 8;

type Known = KnownRuns["runs"][number];
type Candidate = Known & { footprint: Footprint };
export type Matched = Known & { match: Match };

const candidatesOf = (runs: Known[]): Candidate[] =>
  runs.map((known) => ({ ...known, footprint: footprintOf(known.run, known.records) }));

/** The strongest kind first, and then the latest Run. `candidates` are oldest first. */
function ranked(candidates: Candidate[], matchOf: (candidate: Candidate) => Match | undefined): Matched[] {
  const strength = ({ match }: Matched) => MATCH_KINDS.indexOf(match.kind);
  const matched = candidates.flatMap((candidate) => {
    const match = matchOf(candidate);
    return match ? [{ ...candidate, match }] : [];
  });
  return matched.reverse().sort((a, b) => strength(a) - strength(b));
}

const baseOf = (run: Run): string => run.initialGit.totals.head;

/** `tree` is the commit's, as `committedTree` gives it. */
export async function runsBehindCommit(
  { workspace }: Repository,
  runs: Known[],
  commit: Commit,
  tree: string,
): Promise<Matched[]> {
  const candidates = candidatesOf(runs);
  const written = new Set(candidates.flatMap(({ footprint }) => footprint.outputs.map(({ path }) => path)));
  const changes = commit.changes ?? [];
  const [hashed, patched] = await Promise.all([
    hashChanges(
      workspace.worktree_root,
      changes.filter(({ path }) => written.has(toText(path))),
    ),
    treesWithPatch(workspace, commit, likelyBases(candidates, commit, tree)),
  ]);
  const hashes = new Map(Array.from(hashed, ([path, sha256]) => [toText(path), sha256]));
  return ranked(candidates, ({ run, footprint }) => {
    const [ended, content] = [finalTree(run)?.id, contentMatch(footprint, hashes)];
    const paths = content?.paths ?? [];
    if (ended === tree) return { kind: "tree", paths };
    return ended !== undefined && ended === patched.get(baseOf(run)) ? { kind: "patch", paths } : content;
  });
}

/** Where the Runs started that could have made this whole patch. Those that ended nearest to it in time come first. */
function likelyBases(candidates: Candidate[], { changes = [], time }: Commit, tree: string): string[] {
  const paths = changes.map(({ path }) => toText(path));
  if (paths.length === 0) return [];
  const distance = ({ run }: Candidate) => Math.abs(Date.parse(run.updatedAt) - time);
  const possible = candidates.filter(({ run, footprint: { reach } }) => {
    const ended = finalTree(run)?.id;
    return (
      run.treeChanged &&
      ended !== undefined &&
      ended !== tree &&
      paths.every((path) => reach?.has(path) ?? true)
    );
  });
  const bases = possible.sort((a, b) => distance(a) - distance(b)).map(({ run }) => baseOf(run));
  return [...new Set(bases)].slice(0, MAX_BASES);
}

/** `place` is a file or a directory, from the root of the worktree. It need not exist any more. */
export async function runsBehindPath(
  { worktree }: Repository,
  runs: Known[],
  place: string,
): Promise<Matched[]> {
  const candidates = candidatesOf(runs);
  const within = candidates.flatMap(({ footprint }) =>
    footprint.outputs.map(({ path }) => path).filter((path) => isWithin(path, place)),
  );
  const matchOf = pathMatcher(place, await worktree.hashFiles([...new Set([place, ...within])], "as-git"));
  return ranked(candidates, ({ footprint }) => matchOf(footprint));
}

// Whether a Run is behind a commit or a file, and on what evidence. Pure.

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

export function footprintOf(run: Run, records: RunRecords): Footprint {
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
