// A Run's checkpoints are a chain of commits under one ref. Each has HEAD as its first parent and the
// checkpoint before it as its last, so the ref keeps all of them, and their bases, from `git gc`.
import { dirname, join } from "node:path";
import type { Disk } from "../../platform/disk.ts";
import { realPath } from "../../platform/real-path.ts";
import { hasCode } from "../../platform/system-error.ts";
import type { WorkspaceIdentity } from "../../protocol/workspace.ts";
import { clearStaleLocks } from "../ref-locks.ts";
import { plumb } from "./work.ts";

export const checkpointRef = (runId: string): string => `refs/slipway/checkpoints/${runId}`;

/** Fixed, so that a checkpoint works where Git has no identity and names nobody. */
const IDENTITY = {
  GIT_AUTHOR_NAME: "slipway",
  GIT_AUTHOR_EMAIL: "slipway@invalid",
  GIT_COMMITTER_NAME: "slipway",
  GIT_COMMITTER_EMAIL: "slipway@invalid",
};

/** The commit at the Run's ref, if there is one. */
export async function checkpointTip(root: string, runId: string): Promise<string | undefined> {
  return (
    (await plumb(root, ["for-each-ref", "--format=%(objectname)", checkpointRef(runId)])).trim() || undefined
  );
}

export interface NewCheckpoint {
  runId: string;
  tree: string;
  base: string | null;
  /** What `checkpointTip` said. */
  tip: string | undefined;
}

/** Returns the commit's ID once it, its content and the ref are durable. */
export async function commitCheckpoint(
  disk: Disk,
  { worktree_root: root, git_common_dir: commonDir }: WorkspaceIdentity,
  { runId, tree, base, tip }: NewCheckpoint,
): Promise<string> {
  const parents = [base, tip].flatMap((parent) => (parent ? ["-p", parent] : []));
  const args = ["commit-tree", "--no-gpg-sign", ...parents, "-m", `Checkpoint of Run ${runId}`, tree];
  const commit = (await plumb(root, args, { env: IDENTITY })).trim();

  const added = await plumb(root, ["rev-list", "--objects", "--no-object-names", `${commit}^!`]);
  const objects = added.split("\n").slice(0, -1);
  makeDurable(
    disk,
    commonDir,
    objects.map((id) => join("objects", id.slice(0, 2), id.slice(2))),
  );

  await clearStaleLocks(commonDir, checkpointRef(runId));
  await plumb(root, ["update-ref", checkpointRef(runId), commit, tip ?? ""]);
  makeDurable(disk, commonDir, [checkpointRef(runId), join("reftable", "tables.list")]);
  return commit;
}

/** Git syncs no directory, nor an object that it finds already written, as by an earlier `git add`. */
function makeDurable(disk: Disk, commonDir: string, paths: string[]): void {
  const directories = new Set<string>();
  // What has no file of its own is in a pack, which Git does sync.
  for (const path of paths.filter((each) => disk.kind(join(commonDir, each)) === "file")) {
    syncFile(disk, join(commonDir, path));
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) directories.add(parent);
  }
  for (const directory of directories) {
    // Tools that share one object store between clones link to it.
    disk.syncDirectory(realPath(join(commonDir, directory)));
  }
}

function syncFile(disk: Disk, path: string): void {
  try {
    using file = disk.open(path, "read");
    file.sync();
  } catch (error) {
    // Windows syncs only what is open for writing, and objects are read-only. There Git's sync must do.
    if (!hasCode(error, "EPERM", "EACCES")) throw error;
  }
}
