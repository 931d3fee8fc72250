// The origin of each line that a range of commits added. The number of Git processes does not grow with the range.
import { UNKNOWN_AUTHORSHIP } from "../../attribution/authorship.ts";
import type { Repository } from "../../engine/repository.ts";
import { findCommit, readCommitHeader } from "../../git/commit.ts";
import { GitError, gitLines } from "../../git/git.ts";
import { differencesBetween, type FileDifference, renamesIn, withBlobs } from "../../git/line-history.ts";
import { ARCHIVE } from "../../git/tree.ts";
import { together } from "../../platform/process.ts";
import { usageError } from "../../protocol/errors.ts";
import { MAX_SNAPSHOT_BYTES } from "../../snapshots/snapshots.ts";
import { type AttributedLine, textLines } from "./blame.ts";
import { COMMIT_TIME_STEP_MS, FileRecords } from "./record.ts";

/** Full IDs of commits. */
export interface CommitRange {
  /** An ancestor of `tip`. Null if `tip` has no parent. */
  base: string | null;
  tip: string;
}

export interface AttributedFile extends Omit<FileDifference, "added"> {
  /** Each line that was added, numbered as it is at the tip. In a file over 16 MiB, each is unknown and has no text. */
  lines: AttributedLine[];
}

export interface AttributedRange extends CommitRange {
  /** Every file that differs, but for the archives of Runs. */
  files: AttributedFile[];
  records: FileRecords;
}

/** What a pull request of `tip` against `base` shows: from their merge base on. Undefined if either is no commit. */
export async function findRange(root: string, base: string, tip: string): Promise<CommitRange | undefined> {
  const [from, to] = await together([findCommit(root, base), findCommit(root, tip)]);
  if (!from || !to) return undefined;
  try {
    const [mergeBase = from] = await gitLines(root, ["merge-base", from, to]);
    return { base: mergeBase, tip: to };
  } catch (error) {
    if (!(error instanceof GitError) || error.timedOut) throw error;
    const message = `${base} and ${tip} have no commit in common. In a shallow clone, fetch more of the history.`;
    throw usageError("invalid_usage", message);
  }
}

export async function attributeRange(
  repository: Repository,
  { base, tip }: CommitRange,
): Promise<AttributedRange> {
  const root = repository.workspace.worktree_root;
  const [all, renames, { time }] = await together([
    differencesBetween(root, base, tip),
    base === null ? new Map<string, string[]>() : renamesIn(root, base, tip),
    readCommitHeader(root, tip),
  ]);
  const entries = all
    .filter(({ path }) => !path.startsWith(ARCHIVE))
    .map(({ added, ...difference }) => {
      const lines = added.map((line) => ({ line: line + 1, text: "", authorship: UNKNOWN_AUTHORSHIP }));
      const file: AttributedFile = { ...difference, lines };
      return { file, added, names: namesOf(file, renames) };
    });
  const records = await FileRecords.read(
    repository,
    entries.flatMap(({ names }) => names),
  );

  const written = entries.filter(({ added }) => added.length > 0);
  const contents = withBlobs(root, written, ({ file }) => file.blob ?? "", MAX_SNAPSHOT_BYTES);
  for await (const [{ file, added, names }, bytes] of contents) {
    const history = records.historyOf(names);
    const found = history.attribute(history.linesOf(bytes), added, time + COMMIT_TIME_STEP_MS);
    const texts = textLines(bytes);
    file.lines = added.map((line, index) => ({
      line: line + 1,
      text: texts[line] ?? "",
      authorship: found[index] ?? UNKNOWN_AUTHORSHIP,
    }));
  }
  return { base, tip, files: entries.map(({ file }) => file), records };
}

function namesOf({ path, oldPath }: AttributedFile, renames: Map<string, string[]>): string[] {
  const names = new Set([path, oldPath ?? path]);
  // The loop goes on to the names that it adds.
  for (const name of names) for (const earlier of renames.get(name) ?? []) names.add(earlier);
  return [...names];
}
