// Finds the files that were moved, so that their lines do not count as written by whoever moved them.
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { Change } from "./findings.ts";
import type { SeenFile } from "./state.ts";
import type { WorktreeFiles } from "./worktree-files.ts";

/** How much deleted text is searched for files that were edited as well as moved. */
const MAX_COMPARED_BYTES = 8 * 1024 * 1024;
/** Shorter lines, such as a lone brace, say nothing about where a file came from. */
const MIN_LINE_LENGTH = 4;

/** Marks the changes of one look. */
export function markMoves(changes: Change[], files: WorktreeFiles, snapshots: Snapshots | undefined): void {
  const deleted = changes.filter(({ before, after }) => before.version?.sha256 && !after.version);
  const byDigest = new Map(deleted.map((change) => [change.before.version?.sha256, change]));
  const unmatched: Change[] = [];
  for (const change of changes) {
    const origin = byDigest.get(change.after.version?.sha256);
    if (origin) Object.assign(change, { source: "moved", movedFrom: origin.path });
    else if (!change.before.version && change.after.version) unmatched.push(change);
  }
  if (snapshots && deleted.length > 0 && unmatched.length > 0)
    matchByLines(deleted, unmatched, files, snapshots);

  for (const change of unmatched) {
    if (change.movedFrom !== undefined || !files.wasCreatedBefore(change.path, change.since)) continue;
    change.source = "moved";
    change.is_older = true;
  }
}

/** A new file comes from the deleted file that has at least half of its lines, or half of whose lines it has. */
function matchByLines(
  deleted: Change[],
  created: Change[],
  files: WorktreeFiles,
  snapshots: Snapshots,
): void {
  let room = 0;
  function linesOf({ version }: SeenFile): Set<string> {
    const bytes = room > 0 && !files.isOutOfTime ? snapshots.read(version?.sha256 ?? "") : undefined;
    room -= bytes?.length ?? 0;
    const lines = bytes?.toString("latin1").split("\n") ?? [];
    return new Set(lines.map((line) => line.trim()).filter(({ length }) => length >= MIN_LINE_LENGTH));
  }

  room = MAX_COMPARED_BYTES;
  const origins = new Map<string, { path: string; lineCount: number }>();
  for (const { path, before } of deleted) {
    const lines = linesOf(before);
    const origin = { path, lineCount: lines.size };
    for (const line of lines) origins.set(line, origin);
  }
  room = MAX_COMPARED_BYTES;
  for (const change of created) {
    const lines = linesOf(change.after);
    const shared = [...Map.groupBy(lines, (line) => origins.get(line))].sort(
      ([, a], [, b]) => b.length - a.length,
    );
    const [origin, common = []] = shared.find(([origin]) => origin) ?? [];
    if (origin && 2 * common.length >= Math.min(lines.size, origin.lineCount)) change.movedFrom = origin.path;
  }
}
