// What one commit is, and what it changed.
import { digest } from "../protocol/digest.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { changesIn, contents, type TreeChange } from "./checkpoint/content.ts";
import { MAX_FILE, MODE } from "./checkpoint/work.ts";
import { GitError, git } from "./git.ts";
import { localObjects } from "./local-history.ts";
import { describeObjects, type GitObject, hasAnyCommit } from "./objects.ts";
import { ScratchIndex } from "./scratch-index.ts";
import { ARCHIVE, writeTree } from "./tree.ts";

/** The full ID of the commit that `revision` names, if there is one. */
export async function findCommit(root: string, revision: string): Promise<string | undefined> {
  // Git would take a line feed for the start of another question.
  if (/[\n\0]/.test(revision)) return undefined;
  const ask = async (name: string) =>
    /^([0-9a-f]+)\n$/.exec(
      String(await git(root, ["cat-file", "--batch-check=%(objectname)"], { input: name })),
    )?.[1];
  if (!revision.includes(":")) return ask(`${revision}^{commit}\n`);
  // Resolve it in two steps, since the `:/text` syntax would read `^{commit}` as part of the text to search for.
  const object = await ask(`${revision}\n`);
  return object && ask(`${object}^{commit}\n`);
}

/** A commit is its own ancestor. False also if this clone lacks either. Both are full IDs. */
export const isAncestor = (root: string, ancestor: string, commit: string): Promise<boolean> =>
  git(root, ["merge-base", "--is-ancestor", ancestor, commit]).then(
    () => true,
    (error) => ignoreRefusal(error) ?? false,
  );

export interface Commit {
  id: string;
  /** The first parent; null for a root. */
  parent: string | null;
  /** When it was committed, in milliseconds. */
  time: number;
  /** The changes from `parent`, without archived Runs. Undefined if a shallow clone lacks the parent. */
  changes: TreeChange[] | undefined;
}

export async function readCommitHeader(root: string, id: string): Promise<Pick<Commit, "parent" | "time">> {
  // The object itself, since `git log` passes off the oldest commit of a shallow clone as a root.
  const [header = ""] = String(await git(root, ["cat-file", "commit", id])).split("\n\n", 1);
  const parent = /^parent (\w+)$/m.exec(header)?.[1] ?? null;
  const time = Number(/^committer .* (\d+) \S+$/m.exec(header)?.[1] ?? 0) * 1000;
  return { parent, time };
}

/** With `base`, it is read as if all since that commit had been squashed into it. */
export async function readCommit(root: string, id: string, base?: string | null): Promise<Commit> {
  const header = await readCommitHeader(root, id);
  const [parent, time] = [base ?? header.parent, header.time];
  if (parent && !(await hasAnyCommit(root, [parent]))) return { id, parent, time, changes: undefined };
  const changes = (await changesIn(root, parent, id)).filter(({ path }) => !path.startsWith(ARCHIVE));
  return { id, parent, time, changes };
}

/** The SHA-256 of what each change leaves; null for a deletion. Submodules, very large files and unreachable ones are left out. */
export async function hashChanges(
  root: string,
  changes: TreeChange[],
): Promise<Map<TreeChange["path"], string | null>> {
  const hashes = new Map<string, string | null>(
    changes.filter(({ mode }) => mode === MODE.absent).map(({ path }) => [path, null]),
  );
  const present = changes.filter(({ mode }) => mode !== MODE.absent && mode !== MODE.submodule);
  if (present.length === 0) return hashes;
  const objects = await describeAvailable(
    root,
    present.map(({ blob }) => blob),
  );
  const sized = present.flatMap((change) => {
    const object = objects.get(change.blob);
    return object?.type === "blob" && object.size <= MAX_FILE ? [{ ...change, size: object.size }] : [];
  });
  for await (const [{ path }, bytes] of contents(root, sized)) hashes.set(path, digest(bytes));
  return hashes;
}

/** Whether a partial clone would have to download files to show the commit's lines. */
export async function lacksContents(root: string, id: string): Promise<boolean> {
  const { changes = [] } = await readCommit(root, id);
  const blobs = changes
    .flatMap(({ baseMode, baseBlob, mode, blob }) => [
      { mode: baseMode, blob: baseBlob },
      { mode, blob },
    ])
    .filter(({ mode }) => mode !== MODE.absent && mode !== MODE.submodule)
    .map(({ blob }) => blob);
  return (await localObjects(root, "blob", blobs)).size < new Set(blobs).size;
}

/** Like `hashChanges`, but leaves out the files that a partial clone would have to download. */
export async function hashLocalChanges(root: string, changes: TreeChange[]): ReturnType<typeof hashChanges> {
  const local = await localObjects(
    root,
    "blob",
    changes.map(({ blob }) => blob),
  );
  return hashChanges(
    root,
    changes.filter(({ mode, blob }) => mode === MODE.absent || local.has(blob)),
  );
}

/** A partial clone downloads the objects that it lacks. Where it cannot, this describes those that it has. */
async function describeAvailable(root: string, ids: string[]): Promise<Map<string, GitObject>> {
  try {
    return await describeObjects(root, ids);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    return describeObjects(root, [...(await localObjects(root, "blob", ids))]);
  }
}

const DIFF = ["diff-tree", "-p", "--binary", "--full-index", "--no-renames"];

/**
 * For each of `bases`, the tree with the commit's patch applied. This finds what the work looked like before
 * a rebase or a squash, whose original commits may be gone. A base that is missing or conflicts is left out.
 */
export async function treesWithPatch(
  workspace: WorkspaceIdentity,
  { id, parent }: Commit,
  bases: string[],
): Promise<Map<string, string>> {
  const trees = new Map<string, string>();
  if (parent === null || bases.length === 0) return trees;
  const paths = ["--", `:(exclude)${ARCHIVE}`];
  const patch = await git(workspace.worktree_root, [...DIFF, parent, id, ...paths]).catch(ignoreRefusal);
  if (!patch) return trees;
  const apply = async (base: string) => {
    using index = new ScratchIndex(workspace);
    await index.readTree(base);
    // A merge, since the lines around a hunk may be what others changed meanwhile.
    await index.git(["apply", "--cached", "--3way", "--whitespace=nowarn"], { input: patch });
    trees.set(base, await writeTree(index));
  };
  await Promise.all(bases.map((base) => apply(base).catch(ignoreRefusal)));
  return trees;
}

/** If Git refuses, or the patch is too large to hold, there is no such tree. A timeout is still an error. */
function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof GitError) || error.timedOut) throw error;
}
