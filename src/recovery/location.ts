// Where a Run is, seen from this worktree, and whether its own worktree still exists.
import { statSync } from "node:fs";
import { join } from "node:path";
import { awaitsTakeOver } from "../engine/arrival.ts";
import type { Listing } from "../engine/listing.ts";
import { localTo } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { discoverWorkspace, readMark } from "../git/discover.ts";
import { GitError } from "../git/git.ts";
import type { Disk } from "../platform/disk.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import type { Run } from "../run/run.ts";

/** `stranded`: its worktree was deleted or moved. `fetched`: it is another clone's, until taken over. */
export type RunLocation = "here" | "elsewhere" | "stranded" | "fetched";

/** Returns a function that looks at each worktree once, however many Runs it has. */
export function runLocator(repository: Repository): (run: Run) => Promise<RunLocation> {
  const isLocal = localTo(repository);
  const seen = new Map<string, Promise<boolean>>();
  return async (run) => {
    if (awaitsTakeOver(repository, run)) return "fetched";
    if (isLocal(run)) return "here";
    const key = `${run.workspace.id} ${run.mark}`;
    const isGone = seen.get(key) ?? worktreeIsGone(repository.disk, run);
    seen.set(key, isGone);
    return (await isGone) ? "stranded" : "elsewhere";
  };
}

/** The unfinished Runs that cannot go on until they are relocated. */
export async function runsWithoutWorktree(repository: Repository, { runs }: Listing): Promise<Run[]> {
  const locationOf = runLocator(repository);
  const found: Run[] = [];
  for (const { run, local } of runs) {
    if (!local && run.state !== "ended" && (await locationOf(run)) === "stranded") found.push(run);
  }
  return found;
}

async function worktreeIsGone(disk: Disk, { workspace, mark }: Run): Promise<boolean> {
  try {
    for (const path of [join(workspace.worktree_root, ".git"), workspace.git_dir]) statSync(path);
    if (mark !== null && readMark(disk, workspace.git_dir) !== mark) return true;
    return (await discoverWorkspace(workspace.worktree_root)).id !== workspace.id;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return true;
    // Such as a denied permission: the worktree may well be there.
    if (error instanceof GitError || isSystemError(error)) return false;
    throw error;
  }
}
