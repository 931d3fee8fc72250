// Moves the refs that it is given to and from a remote, and no others, whatever the configuration asks for.
import { together } from "../platform/process.ts";
import { GitError, type GitOptions, git, gitLines } from "./git.ts";

const TIMEOUT_MS = 3_600_000;

/** CI systems pass credentials and URL rewrites in these, of which `git` otherwise keeps only `safe.*`. */
const CONFIGURATION = /^GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+|PARAMETERS)$/;

function overNetwork(): GitOptions {
  const passed = Object.entries(process.env).filter(([name]) => CONFIGURATION.test(name));
  return { env: Object.fromEntries(passed) as Record<string, string>, timeoutMs: TIMEOUT_MS };
}

const askRemotes = (root: string, ...args: string[]) => gitLines(root, ["remote", ...args], overNetwork());

export const remoteNames = (root: string): Promise<string[]> => askRemotes(root);

/** A repository that a push goes to, as a remote's name or a URL. */
export interface PushTarget {
  readFrom: string;
  pushTo: string;
}

/**
 * A remote can push to another repository than it fetches from, or to several. Its name is used where possible, since
 * Git applies the remote's settings only then, and not for a URL.
 */
export async function pushTargets(root: string, remote: string): Promise<PushTarget[]> {
  const [[fetchUrl], pushUrls] = await together([
    askRemotes(root, "get-url", "--", remote),
    askRemotes(root, "get-url", "--push", "--all", "--", remote),
  ]);
  return pushUrls.map((url) => ({
    readFrom: url === fetchUrl ? remote : url,
    pushTo: pushUrls.length === 1 ? remote : url,
  }));
}

/** Makes the destinations of `refspecs` match the remote. A pattern may match nothing. */
export async function mirrorRefs(root: string, remote: string, refspecs: string[]): Promise<void> {
  const flags = [
    ...["--quiet", "--prune", "--refmap=", "--no-tags", "--no-prune-tags", "--no-write-fetch-head"],
    // In a partial clone, each file would otherwise be fetched later, by a process of its own.
    ...["--no-filter", "--no-recurse-submodules", "--no-auto-gc"],
  ];
  await git(root, ["fetch", ...flags, "--", remote, ...refspecs], overNetwork());
}

interface RefUpdate {
  name: string;
  commit: string;
  /** What the remote must still have at `name`; empty for nothing. */
  expected: string;
}

/**
 * All or none. A server without atomic pushes gets one ref at a time, in order, up to the first that fails.
 * A ref that is at its commit already is no failure.
 */
export async function pushRefs(root: string, remote: string, updates: RefUpdate[]): Promise<void> {
  const flags = [
    ...["--quiet", "--no-follow-tags", "--recurse-submodules=no"],
    ...(updates.length > 1 ? ["--atomic"] : []),
    ...updates.map(({ name, expected }) => `--force-with-lease=${name}:${expected}`),
  ];
  const refspecs = updates.map(({ name, commit }) => `${commit}:${name}`);
  try {
    await git(root, ["push", ...flags, "--", remote, ...refspecs], overNetwork());
  } catch (error) {
    // Git's message may be translated, but it names the flag only when the server does not support it.
    const lacksAtomic = updates.length > 1 && error instanceof GitError && error.message.includes("--atomic");
    if (!lacksAtomic) throw error;
    for (const update of updates) await pushRefs(root, remote, [update]);
  }
}
