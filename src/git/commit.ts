// What one commit is, and what it changed.
import { digest } from "../protocol/digest.ts";
import { changesIn, contents, type TreeChange } from "./checkpoint/content.ts";
import { MAX_FILE, MODE } from "./checkpoint/work.ts";
import { GitError, git } from "./git.ts";
import { hasAnyCommit } from "./history.ts";
import { describeObjects, type GitObject } from "./objects.ts";
import { ARCHIVE } from "./tree.ts";

/** The full ID of the commit that `revision` names, if there is one. */
export async function findCommit(root: string, revision: string): Promise<string | undefined> {
  // Git would take a line feed for the start of another question.
  if (/[\n\0]/.test(revision)) return undefined;
  const ask = async (name: string) =>
    /^([0-9a-f]+)\n$/.exec(
      String(await git(root, ["cat-file", "--batch-check=%(objectname)"], { input: name })),
    )?.[1];
  // In two steps, since `:/words` would take a suffix for more words.
  const object = await ask(`${revision}\n`);
  return object && ask(`${object}^{commit}\n`);
}

export interface Commit {
  id: string;
  /** Its first; null for a root. */
  parent: string | null;
  /** When it was committed, in milliseconds. */
  time: number;
  /** Against `parent`, without archives. Undefined if a shallow clone lacks that. */
  changes: TreeChange[] | undefined;
}

export async function readCommit(root: string, id: string): Promise<Commit> {
  // The object itself, since `git log` passes off the oldest commit of a shallow clone as a root.
  const [header = ""] = String(await git(root, ["cat-file", "commit", id])).split("\n\n", 1);
  const parent = /^parent (\w+)$/m.exec(header)?.[1] ?? null;
  const time = Number(/^committer .* (\d+) \S+$/m.exec(header)?.[1] ?? 0) * 1000;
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

/** A partial clone downloads the objects that it lacks. Where it cannot, this describes those that it has. */
async function describeAvailable(root: string, ids: string[]): Promise<Map<string, GitObject>> {
  try {
    return await describeObjects(root, ids);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const args = [
      "rev-list",
      "--objects",
      "--no-object-names",
      "--missing=allow-any",
      "--ignore-missing",
      "--stdin",
    ];
    const local = await git(root, args, { input: `${ids.join("\n")}\n` });
    return describeObjects(root, String(local).split("\n").slice(0, -1));
  }
}
