// Works out what each file is to become. It reads the worktree and the snapshots, and writes nothing.
import {
  type Clash,
  type Contents,
  type Edit,
  isSameVersion,
  joined,
  replayEdits,
} from "../changes/replay.ts";
import type { SeenFile } from "../changes/state.ts";
import { isWorktreePath, WorktreeFiles } from "../changes/worktree-files.ts";
import type { FileVersion } from "../conversation/events.ts";
import { type ByteString, toByteString, toText } from "../git/file-names.ts";
import { WorktreeLayout } from "../git/worktree-layout.ts";
import { ancestorsOf, fromRoot } from "../platform/files.ts";
import type { RawFiles } from "../platform/raw-file-types.ts";
import { fileType } from "../platform/raw-files.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import type { Omission, TurnEdit } from "../query/turn-changes.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";

/** Where new content waits until all of it is written. It is in the worktree, since a rename cannot leave a file system. */
export const STAGING = ".slipway-undo";

/** What Windows and macOS take for `.git` or `..`. */
const DISGUISED_NAME = /^(\.git|git~1|\.\.)[. ]*(:.*)?$/is;
const IGNORED_BY_MACOS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** `before` is the file as it is now. */
export interface Write extends Edit {
  path: ByteString;
  seen: SeenFile;
  /** The file has edits that are not being undone, and keeps them. */
  isMerged: boolean;
}

export interface Conflict {
  path: ByteString;
  cause: Clash | "cannot_snapshot" | "unsafe_path" | "blocked_parent" | "directory" | "special_file";
}

export interface FilePlan {
  writes: Write[];
  /** With any, nothing may be written. */
  conflicts: Conflict[];
  omitted: Omission[];
  /** The files that are to be gone, whether or not they still exist. */
  removed: ByteString[];
}

export interface UndoSetting {
  workspace: WorkspaceIdentity;
  raw: RawFiles;
  snapshots: Snapshots;
  contents: Contents;
}

/** It snapshots nothing, and has no deadline. */
export const readerOf = ({ workspace, raw }: UndoSetting): WorktreeFiles =>
  new WorktreeFiles(workspace.worktree_root, raw, undefined, Number.POSITIVE_INFINITY);

/** `edits` are those to make, by file and in order. */
export async function planFiles(setting: UndoSetting, edits: Map<ByteString, TurnEdit[]>): Promise<FilePlan> {
  const reader = readerOf(setting);
  const isSafe = pathGuard(setting.workspace);
  const plan: FilePlan = { writes: [], conflicts: [], omitted: [], removed: [] };
  const omit = (path: ByteString, reason: string) => plan.omitted.push({ reason, path: toText(path) });

  for (const [path, all] of edits) {
    if (!isSafe(path)) {
      plan.conflicts.push({ path, cause: "unsafe_path" });
      continue;
    }
    const own = all.filter(({ isOlder, after }) => !isOlder || after !== null);
    if (own.length < all.length) omit(path, "older");
    const seen = reader.see(path);
    const outcome = await planFile(setting, own, seen.version, () => reader.bytes(path));
    if ("cause" in outcome) plan.conflicts.push({ path, ...outcome });
    else if ("gap" in outcome) omit(path, outcome.gap);
    else {
      if (!outcome.after) plan.removed.push(path);
      if (!isSameVersion(seen.version, outcome.after))
        plan.writes.push({ path, before: seen.version, seen, ...outcome });
    }
  }

  // A moved file stays where it is unless it comes back under its old name.
  const lost = new Set(plan.omitted.map(({ path }) => path));
  plan.writes = plan.writes.filter(({ path, after }) => {
    const isStranded =
      !after && edits.get(path)?.some(({ movedFrom }) => movedFrom && lost.has(toText(movedFrom)));
    if (isStranded) omit(path, "moved");
    return !isStranded;
  });
  return { ...plan, conflicts: [...plan.conflicts, ...surveyWay(setting, plan.writes).conflicts] };
}

async function planFile(
  { snapshots, contents }: UndoSetting,
  edits: TurnEdit[],
  current: FileVersion,
  readCurrent: () => Buffer | undefined,
): Promise<Pick<Write, "after" | "isMerged"> | Pick<Conflict, "cause"> | { gap: string }> {
  const pending = joined(edits.filter(({ isUndone }) => !isUndone));
  const sides = pending.flatMap(({ before, after }) => [before, after]);
  if (sides.some((side) => side?.sha256 === null)) return { gap: "not_recorded" };
  if (current?.sha256 === null)
    return pending.length > 0 ? { cause: "cannot_snapshot" } : { gap: "not_recorded" };
  const isRedacted = (version: FileVersion) => snapshots.isBanned(version?.sha256 ?? "");

  // Only a merge needs the file's present content.
  const bytes =
    current && pending.length > 0 && current.sha256 !== pending[0]?.before?.sha256 && readCurrent();
  if (bytes) contents.add(bytes);
  const after = await replayPending(current, edits, contents);
  if (typeof after !== "string") {
    if (isSameVersion(current, after)) return { after, isMerged: false };
    if (isRedacted(current)) return { gap: "redacted" };
    const isMerged = !edits.some((edit) => edit.after?.sha256 === after?.sha256);
    if (contents.of(after)) return { after, isMerged };
  }
  if (sides.some(isRedacted)) return { gap: "redacted" };
  return { cause: typeof after === "string" ? after : "missing_snapshot" };
}

/** An edit that was undone before is made again only if the file is exactly as it expects: merging it twice could repeat lines. */
async function replayPending(
  start: FileVersion,
  edits: TurnEdit[],
  contents: Contents,
): Promise<FileVersion | Clash> {
  let version = start;
  let run: Edit[] = [];
  for (const edit of edits) {
    if (!edit.isUndone) run.push(edit);
    else {
      const result = await replayEdits(version, run, contents);
      if (typeof result === "string") return result;
      run = [];
      version = isSameVersion(result, edit.before) && edit.after?.sha256 !== null ? edit.after : result;
    }
  }
  return replayEdits(version, run, contents);
}

/** Paths come from the store, which an agent may have written to. */
function pathGuard({
  worktree_root: root,
  git_dir,
  git_common_dir,
}: WorkspaceIdentity): (path: ByteString) => boolean {
  const reserved = [STAGING, ...[git_dir, git_common_dir].map((path) => toByteString(fromRoot(root, path)))];
  const folded = reserved.map((path) => `${path}/`.toLowerCase());
  return (path) =>
    isWorktreePath(path) &&
    !folded.some((directory) => `${path}/`.toLowerCase().startsWith(directory)) &&
    !toText(path)
      .replace(IGNORED_BY_MACOS, "")
      .split(/[/\\]/)
      .some((name) => DISGUISED_NAME.test(name));
}

/** What stands in the way of the new files. `directories` do so only until they are emptied, and come deepest first. */
export function surveyWay({ workspace, raw }: UndoSetting, writes: Write[]) {
  const layout = new WorktreeLayout(workspace.worktree_root, raw);
  const gone = new Set(writes.flatMap(({ path, after }) => (after ? [] : path)));
  const written = new Set(writes.flatMap(({ path, after }) => (after ? path : [])));
  const [conflicts, directories]: [Conflict[], ByteString[]] = [[], []];
  for (const { path } of writes.filter(({ before }) => !before)) {
    const { stat, blocker } = layout.look(path);
    if ((blocker !== undefined && !gone.has(blocker)) || ancestorsOf(path).some((each) => written.has(each)))
      conflicts.push({ path, cause: "blocked_parent" });
    else if (stat && fileType(stat) !== "directory") conflicts.push({ path, cause: "special_file" });
    else if (stat) {
      const inside = layout.emptiedBy(gone, path);
      if (!inside) conflicts.push({ path, cause: "directory" });
      for (const directory of inside ?? []) directories.push(directory);
    }
  }
  return { conflicts, directories };
}
