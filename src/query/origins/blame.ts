// The origin of each line of one file, in the worktree or at a commit.
import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Authorship, UNKNOWN_AUTHORSHIP } from "../../attribution/authorship.ts";
import { carriedOver, type FileHistory } from "../../attribution/file-history.ts";
import { isBinary, type Lines, NO_LINES } from "../../attribution/lines.ts";
import { ADDED, pairLines } from "../../attribution/pairing.ts";
import type { Repository } from "../../engine/repository.ts";
import { findCommit } from "../../git/commit.ts";
import { isInside } from "../../git/inspector.ts";
import { type BlamedCommit, blameCommits, stagedRename, withBlobs } from "../../git/line-history.ts";
import { fromRoot, physical } from "../../platform/files.ts";
import { hasCode } from "../../platform/system-error.ts";
import { refusalsOf } from "../../protocol/errors.ts";
import { MAX_SNAPSHOT_BYTES } from "../../snapshots/snapshots.ts";
import { applyGitAiNotes } from "./git-ai-notes.ts";
import { COMMIT_TIME_STEP_MS, FileRecords } from "./record.ts";
import { applySharedEvidence, type CommittedLines } from "./shared.ts";

export interface AttributedLine {
  /** Counted from 1. */
  line: number;
  /** Without its line end. */
  text: string;
  authorship: Authorship;
}

export interface BlamedLine extends AttributedLine {
  /** The commit that `git blame` gives it to, with the file's name and the line's number there. Null if uncommitted. */
  committed: { commit: string; path: string; line: number } | null;
}

export interface Blame {
  path: string;
  /** Null for the worktree. */
  commit: string | null;
  lines: BlamedLine[];
  records: FileRecords;
  history: FileHistory;
  /** The file's lines as `history` numbers them. */
  content: Lines;
  /** How many of git-ai's notes could not be read. */
  skippedNotes: number;
}

const { failure, usageError } = refusalsOf<"invalid_usage" | "file_not_found" | "file_not_text">();

/** The path from the root of the worktree of `name`, which is one from `directory`. */
export function pathInWorktree({ workspace }: Repository, directory: string, name: string): string {
  const absolute = physical(resolve(directory, name));
  if (isInside(workspace.worktree_root, absolute)) return fromRoot(workspace.worktree_root, absolute);
  throw usageError("invalid_usage", `"${name}" is no path in this worktree.`);
}

/** `path` is from the root of the worktree. Without `revision`, the file is taken as it is there now. */
export async function blameFile(repository: Repository, path: string, revision?: string): Promise<Blame> {
  const root = repository.workspace.worktree_root;
  const commit = await findCommit(root, revision ?? "HEAD");
  if (revision !== undefined && !commit) throw usageError("invalid_usage", `"${revision}" is no commit.`);
  const committed =
    commit === undefined ? undefined : await committedFile(root, commit, path, revision === undefined);
  const bytes = revision === undefined ? readWorktreeFile(root, path) : committed?.bytes;
  if (!bytes) {
    const where =
      revision === undefined ? "in the worktree. For a deleted one, give --rev" : `in ${revision}`;
    throw failure("file_not_found", `${path || "."} is no file of up to 16 MiB ${where}.`);
  }
  if (isBinary(bytes))
    throw failure("file_not_text", `${path} is binary or UTF-16, so Git sees no lines in it.`);

  // The record is read while Git works. It is read again only if the file once had another name.
  const [blamed, early] = await Promise.all([
    commit && committed ? blameCommits(root, commit, committed.path) : [],
    FileRecords.read(repository, [path]),
  ]);
  const names = [...new Set([path, ...blamed.map((each) => each.path)])];
  const records = names.length > 1 ? await FileRecords.read(repository, names) : early;
  const history = records.historyOf(names);

  const old = committed ? history.linesOf(committed.bytes) : NO_LINES;
  const content = history.linesOf(bytes);
  const pairing = pairLines(history.table, old, content);
  const authorships = carriedOver(await attributeCommits(root, history, blamed, old), pairing);
  const uncommitted = [...content.ids.keys()].filter((line) => pairing.sources[line] === ADDED);
  for (const [index, authorship] of history.attribute(content, uncommitted, Infinity).entries())
    authorships[uncommitted[index] as number] = authorship;

  const places = new Map(
    blamed.flatMap(({ commit, path, lines }) =>
      lines.map(({ now, original }) => [now, { commit, path, line: original + 1 }] as const),
    ),
  );
  const texts = textLines(bytes);
  const lines = history.reconcile(content, authorships).map((authorship, index) => ({
    line: index + 1,
    text: texts[index] ?? "",
    authorship,
    committed: places.get(pairing.sources[index] as number) ?? null,
  }));
  if (commit) await applySharedEvidence(root, commit, byCommit(blamed, lines, pairing.sources));
  const skippedNotes = await applyGitAiNotes(root, lines);
  return {
    path,
    commit: revision === undefined ? null : (commit ?? null),
    lines,
    records,
    history,
    content,
    skippedNotes,
  };
}

/** `sources` gives each of `lines` its place in the committed file. */
function byCommit(blamed: BlamedCommit[], lines: BlamedLine[], sources: Int32Array): CommittedLines[] {
  const byPlace = new Map(lines.map((line, index) => [sources[index], line]));
  return blamed.map((each) => ({
    ...each,
    lines: new Map(
      each.lines.flatMap(({ now, original }) => {
        const line = byPlace.get(now);
        return line ? [[original, line]] : [];
      }),
    ),
  }));
}

export const textLines = (bytes: Buffer): string[] => new TextDecoder().decode(bytes).split(/\r?\n/);

/** The lines `from` to `to`, counted from 1. `to` may be past the end. */
export function linesWithin({ path, lines }: Blame, from: number, to: number): BlamedLine[] {
  if (from >= 1 && from <= lines.length) return lines.slice(from - 1, to);
  throw usageError("invalid_usage", `${path} has no line ${from}: it has ${lines.length}.`);
}

async function committedFile(
  root: string,
  commit: string,
  path: string,
  mayBeRenamed: boolean,
): Promise<{ path: string; bytes: Buffer } | undefined> {
  for await (const [, bytes] of withBlobs(root, [path], (name) => `${commit}:${name}`, MAX_SNAPSHOT_BYTES))
    return { path, bytes };
  const oldPath = mayBeRenamed ? await stagedRename(root, commit, path) : undefined;
  return oldPath === undefined ? undefined : committedFile(root, commit, oldPath, false);
}

/** A symlink's content is its target, as it is for Git. */
export function readWorktreeFile(root: string, path: string): Buffer | undefined {
  const absolute = join(root, path);
  try {
    const stats = lstatSync(absolute);
    if (stats.isSymbolicLink()) return readlinkSync(absolute, "buffer");
    return stats.isFile() && stats.size <= MAX_SNAPSHOT_BYTES ? readFileSync(absolute) : undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT") || hasCode(error, "ENOTDIR")) return undefined;
    throw error;
  }
}

/** For each line of `content`: its authorship in the version of the commit that brought it. */
async function attributeCommits(
  root: string,
  history: FileHistory,
  blamed: BlamedCommit[],
  content: Lines,
): Promise<Authorship[]> {
  const authorships = Array.from(content.ids, () => UNKNOWN_AUTHORSHIP);
  const recordBegins = history.steps.reduce((least, { change }) => Math.min(least, change.since), Infinity);
  const recent = blamed.filter(({ time }) => time + COMMIT_TIME_STEP_MS > recordBegins);
  const versions = withBlobs(root, recent, ({ commit, path }) => `${commit}:${path}`, MAX_SNAPSHOT_BYTES);
  for await (const [{ time, lines }, bytes] of versions) {
    const wanted = lines.map(({ original }) => original);
    const found = history.attribute(history.linesOf(bytes), wanted, time + COMMIT_TIME_STEP_MS);
    for (const [index, { now }] of lines.entries()) authorships[now] = found[index] as Authorship;
  }
  return authorships;
}
