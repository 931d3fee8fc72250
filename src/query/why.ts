// Finds the Runs behind a commit or a path. Git is asked only about the Runs that may match.

import { lstatSync } from "node:fs";
import { resolve } from "node:path";
import { treeOrNull } from "../engine/facts.ts";
import type { UnavailableRun } from "../engine/listing.ts";
import type { Repository } from "../engine/repository.ts";
import { type Commit, findCommit, hashChanges, readCommit, treesWithPatch } from "../git/commit.ts";
import { toText } from "../git/file-names.ts";
import { isInside } from "../git/inspector.ts";
import { readReflog } from "../git/local-history.ts";
import { committedTree } from "../git/tree.ts";
import { fromRoot, physical } from "../platform/files.ts";
import { digest } from "../protocol/digest.ts";
import { usageError } from "../protocol/errors.ts";
import type { HashedFile } from "../protocol/snapshot.ts";
import { decisionsOf } from "../reports/decisions.ts";
import { lineageOf, type Output } from "../reports/lineage.ts";
import { checksOf } from "../reports/report.ts";
import type { TimedEvents } from "../reports/timeline.ts";
import { costOf } from "../reports/usage/cost.ts";
import { ledgerOf } from "../reports/usage/ledger.ts";
import { type Prices, pricesFor, type UserPrices } from "../reports/usage/prices.ts";
import type { Tree } from "../run/events/audit.ts";
import type { Run } from "../run/run.ts";
import { type KnownRuns, listKnownRuns, needsCurrentTree } from "./known-runs.ts";
import { findEditedFiles } from "./run-matches/edited.ts";
import { hasMovedHead, mergedInto, startSecondOf } from "./run-matches/merged.ts";
import { mayHaveChanged, outputsInFinalTree } from "./run-matches/unlisted.ts";

/** How many Runs, the latest first, are looked for in files that are not as they left them. */
const MAX_EDITED_RUNS = 32;
/** How many starting commits a patch is tried on. Each costs four Git processes. */
const MAX_BASES = 8;

/** Strongest first. docs/attestations.md says what each means. */
const MATCH_KINDS = [
  "tree",
  "patch",
  "content",
  "lines",
  "path",
  "declared",
  "conversation",
  "possible",
] as const;

interface Match {
  kind: (typeof MATCH_KINDS)[number];
  /** The files that matched, under the names that they had in the Run. */
  paths: string[];
}

/** What a Run left behind, over all its Actions. */
interface RunChanges {
  outputs: Output[];
  /** Every path that can be part of its change, those that were dirty at its start included. Undefined if not all are listed. */
  possiblePaths: Set<string> | undefined;
  /** Whether it may have changed paths that `outputs` lacks. */
  hasUnlisted: boolean;
  /** Other people's commits that it took in. */
  mergedCommits?: Set<string>;
}

type KnownRun = KnownRuns["runs"][number];
type Candidate = KnownRun & { changed: RunChanges };
type Matched = KnownRun & { match: Match };

export type WhyRow = ReturnType<typeof rowOf>;

export interface Why {
  target: { commit: string | null; path: string | null };
  /** The strongest match first. */
  runs: WhyRow[];
  /** How many Runs were searched. */
  searched: number;
  unavailable: UnavailableRun[];
  /** Whether this shallow clone lacks the commit's parent, so that only its tree could be matched. */
  lacksParent: boolean;
}

/** `name` is a commit, or a path from `directory`. `isRecorded` tells whether a conversation changed a path. */
export async function findRunsBehind(
  repository: Repository,
  name: string,
  directory: string,
  userPrices: UserPrices,
  isRecorded: (path: string) => Promise<boolean>,
): Promise<Why> {
  const [commit, { runs, unavailable }] = await Promise.all([
    findCommit(repository.workspace.worktree_root, name),
    listKnownRuns(repository),
  ]);
  const path = resolve(directory, name);
  if (commit && pathExists(path))
    throw invalid(
      `${name} is both a commit and a path. Write ./${name} for the path, or ${name}~0 for the commit.`,
    );
  const { matched, tree, ...about } = commit
    ? await aboutCommit(repository, runs, commit)
    : await aboutPath(repository, runs, name, physical(path), isRecorded);
  return { ...about, runs: await rowsOf(matched, tree, userPrices), searched: runs.length, unavailable };
}

/** The Runs that match the range as if it were one commit, and then any other that `isLinked`. */
export async function findRunsBehindRange(
  repository: Repository,
  range: { base: string | null; tip: string } | undefined,
  isLinked: (run: Run) => boolean,
  userPrices: UserPrices,
): Promise<Why> {
  const { runs, unavailable } = await listKnownRuns(repository);
  const { matched, tree } =
    range && runs.length > 0
      ? await aboutCommit(repository, runs, range.tip, range.base)
      : { matched: [], tree: null };
  const linked = runs
    .filter(({ run }) => isLinked(run) && !matched.some((each) => each.run === run))
    .map((known): Matched => ({ ...known, match: { kind: "conversation", paths: [] } }));
  const needsTree = !tree && linked.some(({ run }) => needsCurrentTree(run));
  const judged = needsTree ? await treeOrNull(repository.worktree.tree()) : tree;
  return {
    target: { commit: range?.tip ?? null, path: null },
    runs: await rowsOf([...matched, ...linked.reverse()], judged, userPrices),
    searched: runs.length,
    unavailable,
    lacksParent: false,
  };
}

async function rowsOf(matched: Matched[], tree: Tree | null, userPrices: UserPrices): Promise<WhyRow[]> {
  const entries = matched.flatMap(({ run }) => ledgerOf(run).entries);
  const prices = await pricesFor(entries, userPrices);
  return matched.map((each) => rowOf(each, tree, prices));
}

const invalid = (message: string) => usageError("invalid_usage", message);

export function pathExists(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

async function aboutCommit(repository: Repository, runs: KnownRun[], id: string, base?: string | null) {
  const { workspace } = repository;
  const [commit, tree] = await Promise.all([
    readCommit(workspace.worktree_root, id, base),
    committedTree(workspace, id),
  ]);
  return {
    target: { commit: id, path: null },
    matched: await runsBehindCommit(repository, runs, commit, tree),
    tree: { id: tree, nested: null },
    lacksParent: !commit.changes,
  };
}

async function aboutPath(
  repository: Repository,
  runs: KnownRun[],
  name: string,
  absolute: string,
  isRecorded: (path: string) => Promise<boolean>,
) {
  const { worktree_root: root } = repository.workspace;
  if (name === "" || !isInside(root, absolute))
    throw invalid(`"${name}" is no commit, and no path in this worktree.`);
  const path = fromRoot(root, absolute);
  const matched = await runsBehindPath(repository, runs, path);
  if (matched.length === 0 && !pathExists(absolute) && !(await isRecorded(path)))
    throw invalid(`"${name}" is no commit, no file, and no path that a Run changed.`);
  const needsTree = matched.some(({ run }) => needsCurrentTree(run));
  const tree = needsTree ? await treeOrNull(repository.worktree.tree()) : null;
  return { target: { commit: null, path: path || "." }, matched, tree, lacksParent: false };
}

/** The checks of a Run that has not ended are compared with `tree`, which is the one that was asked about. */
const rowOf = ({ run, records, match, archive }: Matched, tree: Tree | null, prices: Prices) => ({
  run_id: run.id,
  slug: run.slug,
  state: run.state,
  created_at: run.createdAt,
  archive,
  match: match.kind,
  paths: match.paths,
  changed_tree: run.treeChanged,
  goal: run.goal,
  decisions: decisionsOf(run, records),
  ...checksOf(run, { tree }),
  cost: costOf(ledgerOf(run), prices),
});

/** At the paths that are asked about, Git adds what a journal had no room for, and takes away what was only merged. */
async function candidatesOf(
  root: string,
  runs: KnownRun[],
  isWanted: (path: string) => boolean,
): Promise<Candidate[]> {
  const candidates = runs.map((known) => ({ ...known, changed: changesOf(known.run, known.records) }));
  let reflog: ReturnType<typeof readReflog> | undefined;
  for (const { run, records, changed } of candidates) {
    const unlisted = changed.hasUnlisted && (await outputsInFinalTree(root, run, isWanted));
    if (unlisted) Object.assign(changed, { outputs: changed.outputs.concat(unlisted), hasUnlisted: false });
    if (!hasMovedHead(run) || !changed.outputs.some(({ path }) => isWanted(path))) continue;
    reflog ??= readReflog(root);
    const merged = await mergedInto(root, run, records, await reflog);
    changed.outputs = changed.outputs.filter(({ path }) => !merged.paths.has(path));
    changed.mergedCommits = merged.commits;
  }
  return candidates;
}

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
async function runsBehindCommit(
  { workspace }: Repository,
  runs: KnownRun[],
  commit: Commit,
  tree: string,
): Promise<Matched[]> {
  const root = workspace.worktree_root;
  const changes = commit.changes ?? [];
  const touched = new Set(changes.map(({ path }) => toText(path)));
  const candidates = (await candidatesOf(root, runs, (path) => touched.has(path))).filter(
    ({ changed }) => !changed.mergedCommits?.has(commit.id),
  );
  const written = new Set(candidates.flatMap(({ changed }) => changed.outputs.map(({ path }) => path)));
  const [hashed, patched] = await Promise.all([
    hashChanges(
      root,
      changes.filter(({ path }) => written.has(toText(path))),
    ),
    treesWithPatch(workspace, commit, likelyBases(candidates, commit, tree)),
  ]);
  const hashes = new Map(Array.from(hashed, ([path, sha256]) => [toText(path), sha256]));
  const exactMatch = ({ run, changed }: Candidate): Match | undefined => {
    const [ended, content] = [run.finalTree?.id, contentMatch(changed, hashes)];
    const paths = content?.paths ?? [];
    if (ended === tree) return { kind: "tree", paths };
    return ended !== undefined && ended === patched.get(baseOf(run)) ? { kind: "patch", paths } : content;
  };
  const writers = candidates
    .filter((each) => startSecondOf(each.run) <= commit.time && !exactMatch(each))
    .map(({ changed, ...known }) => ({
      ...known,
      outputs: changed.outputs.filter(({ path }) => touched.has(path)),
    }))
    .filter(({ outputs }) => outputs.length > 0);
  const edited = await findEditedFiles(root, commit, writers.slice(-MAX_EDITED_RUNS));
  return ranked(candidates, (candidate) => {
    const files = edited.get(candidate.run);
    const kind = files?.lines.length ? "lines" : "path";
    return files?.[kind].length ? { kind, paths: files[kind].sort() } : exactMatch(candidate);
  });
}

/** The starting commits of the Runs that could have made this whole patch, the nearest to it in time first. */
function likelyBases(candidates: Candidate[], { changes = [], time }: Commit, tree: string): string[] {
  const paths = changes.map(({ path }) => toText(path));
  if (paths.length === 0) return [];
  const distance = ({ run }: Candidate) => Math.abs(Date.parse(run.updatedAt) - time);
  const possible = candidates.filter(({ run, changed: { possiblePaths } }) => {
    const ended = run.finalTree?.id;
    return (
      run.treeChanged &&
      ended !== undefined &&
      ended !== tree &&
      paths.every((path) => possiblePaths?.has(path) ?? true)
    );
  });
  const bases = possible.sort((a, b) => distance(a) - distance(b)).map(({ run }) => baseOf(run));
  return [...new Set(bases)].slice(0, MAX_BASES);
}

/** `place` is a file or a directory, from the root of the worktree. It need not exist any more. */
async function runsBehindPath(
  { worktree, workspace }: Repository,
  runs: KnownRun[],
  place: string,
): Promise<Matched[]> {
  const root = workspace.worktree_root;
  const candidates = await candidatesOf(root, runs, (path) => isWithin(path, place));
  const within = candidates.flatMap(({ changed }) =>
    changed.outputs.map(({ path }) => path).filter((path) => isWithin(path, place)),
  );
  const matchOf = pathMatcher(place, await worktree.hashFiles([...new Set([place, ...within])], "as-git"));
  const possible = new Set<Run>();
  for (const { run, changed } of candidates)
    if (changed.hasUnlisted && !matchOf(changed) && (await mayHaveChanged(root, run, place)))
      possible.add(run);
  return ranked(candidates, ({ run, changed }) =>
    possible.has(run) ? { kind: "possible", paths: [] } : matchOf(changed),
  );
}

function changesOf(run: Run, records: TimedEvents): RunChanges {
  const lineage = lineageOf(run, records);
  const outputs = lineage.flatMap((action) => action.outputs);
  const { paths, totals } = run.initialGit;
  const isListed = !totals.details_truncated && lineage.every((action) => action.outputs_complete);
  return {
    outputs,
    hasUnlisted: lineage.some((action) => !action.outputs_complete),
    possiblePaths: isListed ? new Set([...paths.keys(), ...outputs.map(({ path }) => path)]) : undefined,
  };
}

const matchOf = (kind: Match["kind"], outputs: Output[]): Match | undefined =>
  outputs.length > 0 ? { kind, paths: [...new Set(outputs.map(({ path }) => path))].sort() } : undefined;

/** `hashes` are by path, with null for a file that is gone. Only what Git showed changed counts. */
const contentMatch = ({ outputs }: RunChanges, hashes: Map<string, string | null>): Match | undefined =>
  matchOf(
    "content",
    outputs.filter(
      ({ path, observed, sha256, reason }) =>
        observed && hashes.get(path) === sha256 && (sha256 !== null || reason === "missing"),
    ),
  );

/** The empty string is the whole worktree. */
const isWithin = (path: string, place: string): boolean =>
  place === "" || path === place || path.startsWith(`${place}/`);

const EMPTY = digest("");

/** `place` is a file or a directory, and `files` are it and the outputs within it as they are today. */
function pathMatcher(place: string, files: HashedFile[]): (changed: RunChanges) => Match | undefined {
  const known = files.filter(({ sha256, reason }) => sha256 !== null || reason === "missing");
  const today = new Map(known.map(({ path, sha256 }) => [path, sha256]));
  // The same bytes under another name are a file that was moved since. Empty files are all alike.
  const own = today.get(place);
  const wasMoved = ({ observed, sha256 }: Output) =>
    observed && sha256 !== null && sha256 !== EMPTY && sha256 === own;
  return (changed) => {
    const within = changed.outputs.filter(({ path }) => isWithin(path, place));
    return (
      contentMatch(changed, today) ??
      matchOf("content", changed.outputs.filter(wasMoved)) ??
      matchOf(
        "path",
        within.filter(({ observed }) => observed),
      ) ??
      matchOf("declared", within)
    );
  };
}
