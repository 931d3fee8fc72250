// Reads a checkpoint. It may come from another clone, so neither its names nor its sizes are trusted.

import { inGroups } from "../../protocol/limits.ts";
import { type ByteString, toBytes, toText } from "../file-names.ts";
import { GitError, git } from "../git.ts";
import { durableGit, MAX_FILE, readTreeInto, scratchDirectory } from "./work.ts";

const BATCH_BYTES = MAX_FILE;

export const checkpointRef = (runId: string): string => `refs/slipway/checkpoints/${runId}`;

/** The commit at the Run's ref, if there is one. */
export async function checkpointTip(root: string, runId: string): Promise<string | undefined> {
  return (
    (await durableGit(root, ["for-each-ref", "--format=%(objectname)", checkpointRef(runId)])).trim() ||
    undefined
  );
}

/** A path that differs between a checkpoint and its base. */
export interface TreeChange {
  path: ByteString;
  baseMode: string;
  baseBlob: string;
  mode: string;
  blob: string;
}

export interface SizedChange extends TreeChange {
  size: number;
}

export async function changesIn(root: string, base: string | null, tree: string): Promise<TreeChange[]> {
  const from = base ?? (await durableGit(root, ["hash-object", "-t", "tree", "--stdin"])).trim();
  const output = await durableGit(root, [
    "diff-tree",
    "-r",
    "-z",
    "--no-renames",
    "--end-of-options",
    from,
    tree,
  ]);
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, baseMode = "", mode = "", baseBlob = "", blob = "", path = ""]) => ({
      path,
      baseMode,
      baseBlob,
      mode,
      blob,
    }),
  );
}

/** Throws unless Git would check out every path in `tree`: it refuses `..`, `.git` and their disguises. */
export async function requireSafePaths(root: string, tree: string): Promise<void> {
  using scratch = scratchDirectory();
  await readTreeInto(scratch.env, root, tree);
}

const blobList = (changes: TreeChange[]): Buffer => toBytes(changes.map(({ blob }) => `${blob}\n`).join(""));

/** Throws unless every blob is present, and of a size that a checkpoint can hold. */
export async function withSizes(root: string, changes: TreeChange[]): Promise<SizedChange[]> {
  const lines = (await durableGit(root, ["cat-file", "--batch-check"], { input: blobList(changes) })).split(
    "\n",
  );
  return changes.map((change, index) => {
    const [, type, size] = lines[index]?.split(" ") ?? [];
    if (type === "blob" && Number(size) <= MAX_FILE) return { ...change, size: Number(size) };
    throw new GitError(`the content of ${toText(change.path)} is missing or too large`);
  });
}

/** Each change with its bytes, holding only a bounded amount at once. */
export async function* contents(root: string, changes: SizedChange[]): AsyncGenerator<[SizedChange, Buffer]> {
  for (const batch of inGroups(changes, ({ size }) => size, BATCH_BYTES)) {
    const chunks: Uint8Array[] = [];
    await git(root, ["cat-file", "--batch"], {
      input: blobList(batch),
      onStdout: (chunk) => chunks.push(chunk),
    });
    let rest = Buffer.concat(chunks);
    for (const change of batch) {
      // A header line, the bytes, a line feed.
      const start = rest.indexOf("\n") + 1;
      if (rest.toString("latin1", 0, start) !== `${change.blob} blob ${change.size}\n`)
        throw new GitError(`the content of ${toText(change.path)} is missing`);
      yield [change, rest.subarray(start, start + change.size)];
      rest = rest.subarray(start + change.size + 1);
    }
  }
}
