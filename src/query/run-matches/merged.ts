// What a Run only took in from other branches. Its journal lists every path that differs once HEAD has moved.
import { toText } from "../../git/file-names.ts";
import { localObjects, logCommits, type readReflog } from "../../git/local-history.ts";
import type { TimedEvents } from "../../reports/timeline.ts";
import type { Run } from "../../run/run.ts";

export interface Merged {
  commits: Set<string>;
  /** Those that only these commits changed. */
  paths: Set<string>;
}

/** Commit times have whole seconds. */
export const startSecondOf = (run: Run): number => Math.floor(Date.parse(run.createdAt) / 1000) * 1000;

export const hasMovedHead = (run: Run): boolean => run.initialGit.totals.head !== run.currentGit.totals.head;

/** Nothing, where this clone lacks the commits that the Run began and ended on. */
export async function mergedInto(
  root: string,
  run: Run,
  records: TimedEvents,
  reflog: Awaited<ReturnType<typeof readReflog>>,
): Promise<Merged> {
  const [from, to] = [run.initialGit.totals.head, run.currentGit.totals.head];
  const isHere = (await localObjects(root, "commit", [from, to])).size === 2;
  const log = isHere ? await logCommits(root, [`${from}..${to}`]) : [];

  const commits = new Set<string>();
  const [theirs, ours] = [new Set<string>(), new Set<string>()];
  let firstParent: string | undefined = to;
  for (const { id, parents, time, blobs } of log) {
    const isOnLine: boolean = id === firstParent && !reflog.arrived.has(id);
    if (isOnLine) firstParent = parents[0];
    // A Run may also merge a branch of its own.
    const isOwn = isOnLine
      ? time >= startSecondOf(run)
      : reflog.made.has(id) && time > Date.parse(run.createdAt);
    if (!isOwn) commits.add(id);
    for (const path of blobs.keys()) (isOwn ? ours : theirs).add(toText(path));
  }
  for (const event of records.flatMap(({ events }) => events))
    if (event.type === "git_observed") for (const { path } of event.git?.paths ?? []) ours.add(path);
  return { commits, paths: theirs.difference(ours) };
}
