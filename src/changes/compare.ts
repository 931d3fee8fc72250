// The changes between two looks at a worktree, less what Git itself brought from existing commits.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { ByteString } from "../git/file-names.ts";
import { sha256Hex } from "../platform/sha256.ts";
import { type Blob, readBlobs, readIndex, rebuildCleanFiles, takenFromGit, toCrlf } from "./blobs.ts";
import { attributor } from "./calls.ts";
import type { Change, Findings } from "./findings.ts";
import type { WorktreeStatus } from "./git-state.ts";
import type { HardenedGit } from "./hardened-git.ts";
import { explainHeadMove, type HeadMove } from "./head-move.ts";
import type { LookContext } from "./moment.ts";
import { markMoves } from "./moves.ts";
import { ABSENT, type EditedFile, isSame, type LookSummary, type SeenFile, unknownFile } from "./state.ts";

export interface Comparison {
  last: LookSummary;
  look: LookSummary;
  status: WorktreeStatus;
  /** The files that the last look read, those that edit tools named since, and those that this look read. */
  known: Map<ByteString, SeenFile>;
  edits: Map<ByteString, EditedFile>;
  seen: Map<ByteString, SeenFile>;
  wasHidden(path: ByteString): boolean;
  isHidden(path: ByteString): boolean;
  /** The files that a filter converted at the last look. */
  filtered: Set<ByteString>;
}

/** A change whose sides may be blobs that are still to be read. */
interface Difference {
  path: ByteString;
  before: SeenFile | Blob;
  after: SeenFile | Blob;
  isFromGit: boolean;
}

export async function compareLooks(
  context: LookContext,
  git: HardenedGit,
  comparison: Comparison,
): Promise<Findings> {
  const { files, interval, now } = context;
  const { last, look, known, edits, wasHidden, isHidden } = comparison;
  const attribute = attributor(interval);
  const findings: Findings = { changes: [], gaps: [] };

  const move = last.head === look.head ? undefined : await explainHeadMove(git, last, look);
  if (move || last.branch !== look.branch) {
    const reflog = lstatSync(join(git.location.gitDir, "logs", "HEAD"), { throwIfNoEntry: false });
    const attribution = attribute({ changedAt: reflog?.ctimeMs ?? now });
    findings.headMove = { from: last.head, isCommit: move?.isCommit ?? false, attribution };
    if (move && !move.isExplained) findings.gaps.push({ reason: "no_reflog", owners: attribution.owners });
  }
  const seen = new Map(comparison.seen);
  for (const path of move?.committed.keys() ?? []) {
    if (!seen.has(path) && !wasHidden(path) && !(isHidden(path) && files.exists(path)))
      seen.set(path, files.see(path));
  }

  // An edit's look has read its file, so Git's version is needed only if the file had changed before that.
  const unread = [...new Set([...seen.keys(), ...edits.keys()])].filter(
    (path) => !known.has(path) && !wasHidden(path) && (!edits.has(path) || edits.get(path)?.first),
  );
  const clean = await cleanVersions(context, git, comparison, unread);
  const atLastLook = (path: ByteString) => known.get(path) ?? clean.get(path);

  for (const [path, { first }] of edits) {
    const before = atLastLook(path);
    if (!first || !before || isSame(before, first.seen)) continue;
    const { seen: after, at, attribution } = first;
    findings.changes.push({
      path,
      before,
      after,
      since: last.at,
      at,
      attribution,
      source: move?.net.has(path) ? "git" : undefined,
    });
  }

  const differences = [...seen].flatMap(([path, after]) => {
    const before = edits.get(path)?.latest ?? atLastLook(path);
    return before && !isSame(before, after) ? differencesOf(path, before, after, comparison, move) : [];
  });
  const changes: Change[] = [];
  for (const { path, before, after, isFromGit } of await withBlobsRead(
    context,
    git,
    comparison,
    differences,
  )) {
    if (isSame(before, after)) continue;
    const sha256 = after.version ? (after.version.sha256 ?? undefined) : null;
    const attribution = attribute({ path, sha256, changedAt: files.changedAt(path) });
    const since = edits.get(path)?.at ?? last.at;
    changes.push({
      path,
      before,
      after,
      since,
      at: now,
      attribution,
      source: isFromGit && after.version ? "git" : undefined,
    });
  }
  const written = changes.filter(({ attribution }) => attribution.origin !== "undo");
  markMoves(written, files, context.snapshots);
  await markContentFromGit(context, git, { ...comparison, seen }, written);
  return { ...findings, changes: [...findings.changes, ...changes] };
}

/** What happened to one file that differs from how it was last seen. */
function differencesOf(
  path: ByteString,
  before: SeenFile,
  after: SeenFile,
  { known, edits, status }: Comparison,
  move: HeadMove | undefined,
): Difference[] {
  const [net, committed] = [move?.net.get(path), move?.committed.get(path)];
  if (!move || (!net && !committed)) return [{ path, before, after, isFromGit: false }];
  const wasClean = !known.has(path) && !edits.has(path);
  const isDirty = status.dirty.has(path);

  if (!committed) {
    // Uncommitted content is gone or merged. Or a reset may have left the file alone, and something else changed it.
    if (!wasClean || (move.hasReset && isDirty)) return [{ path, before, after, isFromGit: true }];
    return isDirty ? [{ path, before: net?.after ?? ABSENT, after, isFromGit: false }] : [];
  }

  const movedBefore = net !== undefined && net.before?.id !== committed.before?.id;
  const movedAfter = net === undefined || net.after?.id !== committed.after?.id;
  if (move.hasReset && (movedBefore || movedAfter)) return [{ path, before, after, isFromGit: true }];
  const start = wasClean && movedBefore ? (committed.before ?? ABSENT) : before;
  const isFromGit = committed.isCopied || (movedBefore && !wasClean);
  // If Git changed the file again after the commit, and it was also edited after that, the three cannot be separated.
  if (movedAfter && isDirty)
    return [{ path, before: start, after, isFromGit: net !== undefined || isFromGit }];
  return [{ path, before: start, after: movedAfter ? (committed.after ?? ABSENT) : after, isFromGit }];
}

/** How files were that the last look did not list: as the index had them, or absent. */
async function cleanVersions(
  { folder, files }: LookContext,
  git: HardenedGit,
  { last, look, status, seen, filtered }: Comparison,
  paths: ByteString[],
): Promise<Map<ByteString, SeenFile>> {
  const versions = new Map(paths.map((path) => [path, ABSENT]));
  if (last.index === null) return versions;
  if (!folder.has(last.index))
    return new Map(paths.map((path) => [path, unknownFile("file", "state_damaged")]));
  const mayBeTracked = paths.filter((path) => last.index !== look.index || !status.untracked.has(path));
  const entries = await readIndex(git, folder.path(last.index), mayBeTracked);
  for (const [path, entry] of entries) {
    // Where Git does not track them, the index says nothing about the executable bit or about being a symlink.
    if (entry.mode === "symlink") entry.mode = git.isOn("core.symlinks", true) ? "symlink" : "file";
    else if (!git.isOn("core.filemode", true))
      entry.mode = seen.get(path)?.version?.mode === "executable" ? "executable" : "file";
    if (!filtered.has(path)) continue;
    versions.set(path, unknownFile(entry.mode, "converted"));
    entries.delete(path);
  }
  return new Map([...versions, ...(await rebuildCleanFiles(git, files, entries))]);
}

/** Reads the sides that were in the worktree only between the looks, and gives them the file's line ends. */
async function withBlobsRead(
  { files }: LookContext,
  git: HardenedGit,
  { filtered }: Comparison,
  differences: Difference[],
): Promise<(Difference & { before: SeenFile; after: SeenFile })[]> {
  const sides = differences.flatMap(({ path, before, after }) =>
    [
      [before, after],
      [after, before],
    ].flatMap(([blob, other]) =>
      blob && other && "id" in blob && !filtered.has(path) ? [{ path, blob, other }] : [],
    ),
  );
  const byId = Map.groupBy(sides, ({ blob }) => blob.id);
  const read = new Map<Blob, SeenFile>();
  await readBlobs(git, files, [...byId.keys()], (id, bytes) => {
    for (const { path, blob, other } of byId.get(id) ?? []) {
      const converted = bytes.includes(0) || bytes.includes("\r\n") ? bytes : toCrlf(bytes);
      const otherDigest = "version" in other ? other.version?.sha256 : undefined;
      const isCrlf =
        sha256Hex(bytes) !== otherDigest &&
        (sha256Hex(converted) === otherDigest || files.bytes(path)?.includes("\r\n"));
      read.set(blob, files.fromBytes(isCrlf ? converted : bytes, blob.mode));
    }
  });
  return differences.map((difference) => {
    const reason = filtered.has(difference.path) ? "converted" : "missing_object";
    const resolve = (side: SeenFile | Blob) =>
      "id" in side ? (read.get(side) ?? unknownFile(side.mode, reason)) : side;
    return { ...difference, before: resolve(difference.before), after: resolve(difference.after) };
  });
}

/** Content from a commit or a stash is known by its blob, or else by the signs of a merge. */
async function markContentFromGit(
  { files, interval }: LookContext,
  git: HardenedGit,
  { last, look, status, seen }: Comparison,
  changes: Change[],
): Promise<void> {
  const hasMerged =
    interval.calls.some(({ isMerge }) => isMerge) ||
    look.stashLogSize < last.stashLogSize ||
    look.mergeFiles.some((signature, index) => signature !== "" && signature !== last.mergeFiles[index]);
  const undecided: Change[] = [];
  for (const change of changes) {
    const { path, before, after, source } = change;
    if (source || !after.version?.sha256 || after.version.sha256 === before.version?.sha256) continue;
    if (hasMerged && !status.untracked.has(path)) change.source = "git";
    // Content that is no longer in the worktree comes from a commit that was made since the last look.
    else if (after === seen.get(path)) undecided.push(change);
  }
  const idLength = (look.head ?? last.head)?.length;
  if (idLength === undefined) return;
  const taken = await takenFromGit(
    git,
    files,
    undecided.map(({ path }) => path),
    { since: last.at, idLength },
  );
  for (const change of undecided) if (taken.has(change.path)) change.source = "git";
}
