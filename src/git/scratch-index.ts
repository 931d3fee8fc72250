// A private index and object directory, so that Git can stage files and leave the user's own alone.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RawFiles } from "../platform/raw-file-types.ts";
import { rawFiles } from "../platform/raw-files.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { type ByteString, toByteString, toBytes } from "./file-names.ts";
import { GitError, type GitOptions, git } from "./git.ts";

// In turn: no post-index-change hook, no shared index file in the Git directory, no new
// assume-unchanged bits, and no refusal over line ends.
const OVERRIDES = [
  "core.hooksPath=/dev/null",
  "core.splitIndex=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
].flatMap((setting) => ["-c", setting]);

type RunGit = (args: string[], options: GitOptions) => Promise<Buffer>;

export class ScratchIndex implements Disposable {
  readonly workspace: WorkspaceIdentity;
  readonly #directory: string;
  readonly #env: { GIT_INDEX_FILE: string } & Record<string, string>;
  readonly #run: RunGit;
  #overrides = OVERRIDES;

  /** Starts as a copy of the worktree's index. The repository's objects are readable; new ones stay here. */
  constructor(
    workspace: WorkspaceIdentity,
    run: RunGit = (...call) => git(workspace.worktree_root, ...call),
  ) {
    this.#run = run;
    this.workspace = workspace;
    this.#directory = asGitError(() => mkdtempSync(join(tmpdir(), "slipway-")));
    const objects = join(this.#directory, "objects");
    // Quoted, since a colon would otherwise separate two directories.
    const alternate = `"${join(workspace.git_common_dir, "objects").replace(/["\\]/g, "\\$&")}"`;
    this.#env = {
      GIT_INDEX_FILE: join(this.#directory, "index"),
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: alternate,
    };
    try {
      asGitError(() => {
        mkdirSync(objects);
        copyIndex(join(workspace.git_dir, "index"), this.#env.GIT_INDEX_FILE);
      });
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  git(args: string[], options: GitOptions = {}): Promise<Buffer> {
    const env = { ...this.#env, ...options.env };
    return this.#run([...this.#overrides, ...args], { ...options, env });
  }

  list(args: string[]): Promise<Buffer> {
    return listing(this.git.bind(this), args);
  }

  /** Replaces every entry with those of a commit or a tree. */
  async readTree(revision: string): Promise<void> {
    asGitError(() => rmSync(this.#env.GIT_INDEX_FILE, { force: true }));
    this.#overrides = [...OVERRIDES, ...FULL_INDEX];
    await readTree(this.git.bind(this), revision);
  }

  /** `git update-index` for paths of any number and encoding. */
  async update(flags: string[], paths: ByteString[]): Promise<void> {
    if (paths.length === 0) return;
    await this.git(["update-index", ...flags, "-z", "--stdin"], { input: toBytes(`${paths.join("\0")}\0`) });
  }

  /** Clears the bits that would hide an edit from Git. Returns whether there were any. */
  async revealEdits(): Promise<boolean> {
    const [listing, files] = await Promise.all([this.list(["ls-files", "-v", "-z"]), rawFiles()]);
    const entries = `\0${listing.toString("latin1")}`;
    const tagged = (pattern: RegExp) => [...entries.matchAll(pattern)].map(([entry]) => entry.slice(3));
    const assumed = tagged(/\0[a-z] [^\0]+/g);
    // A file that a sparse checkout left out has not been deleted.
    const skipped = tagged(/\0[Ss] [^\0]+/g).filter(existsUnder(this.workspace.worktree_root, files));
    await this.update(["--no-assume-unchanged"], assumed);
    await this.update(["--no-skip-worktree"], skipped);
    return assumed.length + skipped.length > 0;
  }

  [Symbol.dispose](): void {
    try {
      rmSync(this.#directory, { recursive: true, force: true, maxRetries: 5 });
    } catch (error) {
      // On Windows a virus scanner may still hold a new object. A stray temporary file is not worth a result.
      if (!isSystemError(error)) throw error;
    }
  }
}

/** Git rereads a file that is no older than the index, so a fresh mtime would hide an edit of that second. */
function copyIndex(from: string, to: string): void {
  const stats = statSync(from, { throwIfNoEntry: false });
  if (!stats) return;
  // Reading a pipe would never end.
  if (!stats.isFile()) throw new GitError("the index is not a regular file");
  copyFileSync(from, to);
  const seconds = Math.floor(stats.mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}

/** Asks once for each directory, since a sparse checkout leaves out whole trees. */
function existsUnder(root: string, files: RawFiles): (path: ByteString) => boolean {
  const known = new Map<ByteString, boolean>([["", true]]);
  const exists = (path: ByteString): boolean => {
    const parent = path.slice(0, Math.max(path.lastIndexOf("/"), 0));
    if (!known.has(parent)) known.set(parent, exists(parent));
    if (!known.get(parent)) return false;
    try {
      files.lstat(toBytes(`${toByteString(root)}/${path}`));
      return true;
    } catch (error) {
      return !hasCode(error, "ENOENT", "ENOTDIR");
    }
  };
  return exists;
}

function asGitError<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isSystemError(error) ? new GitError(`the index could not be copied: ${error.message}`) : error;
  }
}

/** In a partial clone, Git downloads every missing file when it turns a full index into a sparse one. */
export const FULL_INDEX = ["-c", "index.sparse=false"];

/** Runs Git with `GIT_INDEX_FILE` set to the private index. */
type GitOnIndex = (args: string[], options?: GitOptions) => Promise<unknown>;

/** For a listing, which in a large repository is longer than `git` would keep. */
async function listing(git: GitOnIndex, args: string[]): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  await git(args, { onStdout: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

const countEntries = (list: Buffer): number =>
  list.reduce((count, byte) => (byte === 0 ? count + 1 : count), 0);

/**
 * Fills a private index from a tree. `git read-tree` would make a partial clone download every file that it lacks.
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
