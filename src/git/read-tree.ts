// Fills a private index from a tree. `git read-tree` would make a partial clone download every file that it lacks.
import { GitError, type GitOptions } from "./git.ts";

/** Git downloads the same files when it turns a full index into a sparse one. */
export const FULL_INDEX = ["-c", "index.sparse=false"];

/** Runs Git with `GIT_INDEX_FILE` set to the private index. */
export type GitOnIndex = (args: string[], options?: GitOptions) => Promise<unknown>;

/** For a listing, which in a large repository is longer than `git` would keep. */
export async function listing(git: GitOnIndex, args: string[]): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  await git(args, { onStdout: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

const countEntries = (list: Buffer): number =>
  list.reduce((count, byte) => (byte === 0 ? count + 1 : count), 0);

/**
 * The index must be empty, and every Git that is run on it needs `FULL_INDEX`.
 * Throws unless Git would check out every path: it refuses `..`, `.git` and their disguises.
 */
export async function readTree(git: GitOnIndex, revision: string): Promise<void> {
  const entries = await listing(git, ["ls-tree", "-r", "-z", "--end-of-options", revision]);
  await git(["update-index", "-z", "--index-info"], { input: entries });
  // Git only warns of a path that it leaves out.
  if (countEntries(await listing(git, ["ls-files", "-z"])) !== countEntries(entries))
    throw new GitError("its tree has an invalid path");
}
