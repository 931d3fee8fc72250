// What a commit's patch makes of another commit. It undoes a rebase or a squash without the commits that those dropped.
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import type { Commit } from "./commit.ts";
import { GitError, git } from "./git.ts";
import { ScratchIndex } from "./scratch-index.ts";
import { ARCHIVE, writeTree } from "./tree.ts";

const DIFF = ["diff-tree", "-p", "--binary", "--full-index", "--no-renames"];

/** For each of `bases`, the tree with the patch applied. A base that is missing or conflicts is left out. */
export async function treesWithPatch(
  workspace: WorkspaceIdentity,
  { id, parent }: Commit,
  bases: string[],
): Promise<Map<string, string>> {
  const trees = new Map<string, string>();
  if (parent === null || bases.length === 0) return trees;
  const paths = ["--", `:(exclude)${ARCHIVE}`];
  const patch = await git(workspace.worktree_root, [...DIFF, parent, id, ...paths]).catch(passOver);
  if (!patch) return trees;
  const apply = async (base: string) => {
    using index = new ScratchIndex(workspace);
    await index.readTree(base);
    // A merge, since the lines around a hunk may be what others changed meanwhile.
    await index.git(["apply", "--cached", "--3way", "--whitespace=nowarn"], { input: patch });
    trees.set(base, await writeTree(index));
  };
  await Promise.all(bases.map((base) => apply(base).catch(passOver)));
  return trees;
}

/** Git's refusal is the answer: there is no such tree. A patch that is too large to hold has none either. */
function passOver(error: unknown): undefined {
  if (!(error instanceof GitError) || error.timedOut) throw error;
}
