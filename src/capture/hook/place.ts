import { GitError, gitLines } from "../../git/git.ts";
import type { WorktreeLocation } from "../../git/locate.ts";

const TIMEOUT_MS = 500;

/** For when no look at the worktree has told them. Neither question makes Git read the worktree, or run anything. */
export async function branchAndPerson({ root, gitDir }: WorktreeLocation) {
  async function ask(...args: string[]): Promise<string | null> {
    try {
      return (await gitLines(root, [`--git-dir=${gitDir}`, ...args], { timeoutMs: TIMEOUT_MS }))[0] || null;
    } catch (error) {
      if (error instanceof GitError) return null;
      throw error;
    }
  }
  const [branch, person] = await Promise.all([ask("branch", "--show-current"), ask("config", "user.email")]);
  return { branch, person };
}
