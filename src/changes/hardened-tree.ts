// The worktree's tree ID, computed without running anything that the repository names.
import { toBytes } from "../git/file-names.ts";
import { GitError, type GitOptions } from "../git/git.ts";
import type { WorktreeLocation } from "../git/locate.ts";
import { ScratchIndex } from "../git/scratch-index.ts";
import { treeWithoutRecursion, type WorkingTree } from "../git/tree.ts";
import { workspaceIdentity } from "../protocol/workspace.ts";
import { HardenedGit } from "./hardened-git.ts";

/** Throws a `GitError` at the deadline, and where only a filter could say what a changed file's blob would be. */
export async function hardenedTree(location: WorktreeLocation, deadline: number): Promise<WorkingTree> {
  const git = await HardenedGit.open(location, deadline);
  async function run(args: string[], options: GitOptions): Promise<Buffer> {
    if (!options.onStdout) return toBytes(await git.output(args, options));
    await git.stream(args, options);
    return Buffer.alloc(0);
  }
  using index = new ScratchIndex(workspaceIdentity(location.root, location.gitDir, location.commonDir), run);
  const { tree, hashed } = await treeWithoutRecursion(index);
  if (git.filters.length > 0 && hashed.length > 0) {
    const input = toBytes(`${hashed.join("\0")}\0`);
    // Three records for each path: the path, the attribute, and its value.
    const records = await git.records(["check-attr", "-z", "--stdin", "filter"], { input });
    const filter = records.find(
      (value, at) => at % 3 === 2 && git.filters.includes(toBytes(value).toString()),
    );
    if (filter !== undefined)
      throw new GitError(`a changed file needs the filter ${filter}, which a hook never runs`);
  }
  return tree;
}
