// Which commits are shared, and whether the worktree is still what they hold.
import { treeOrNull } from "../../engine/facts.ts";
import type { Repository } from "../../engine/repository.ts";
import { findCommit } from "../../git/commit.ts";
import { GitError, gitLines } from "../../git/git.ts";
import { ARCHIVE, committedTree } from "../../git/tree.ts";
import { together } from "../../platform/process.ts";
import { escapeControls } from "../../protocol/text.ts";
import { findRange } from "../../query/origins/range.ts";
import { misuse, refuse } from "../errors.ts";
import { chooseRemote } from "../remote/refs.ts";

export interface SharedRange {
  /** As the user would name it. */
  baseName: string;
  /** The commit of that name, whose policy a verifier applies. */
  target: string;
  /** The merge base. */
  base: string;
  tip: string;
  tree: string;
  branch: string | null;
  /** The newest first, each with its author's time in milliseconds. */
  commits: { id: string; authoredAt: number }[];
}

/** The first line that Git prints, or null if it says no, as it does to a setting that is not set. */
export const askGit = (root: string, ...args: string[]): Promise<string | null> =>
  gitLines(root, args).then(
    ([line]) => line || null,
    (error) => {
      if (error instanceof GitError && !error.timedOut) return null;
      throw error;
    },
  );

export const currentBranch = (root: string) => askGit(root, "branch", "--show-current");

export async function chooseRange(
  { workspace }: Repository,
  given: string | undefined,
  remote: string | undefined,
  head = "HEAD",
): Promise<SharedRange> {
  const root = workspace.worktree_root;
  const baseName = given ?? (await defaultBranch(root, await chooseRemote(root, remote)));
  const [target, range, branch] = await together([
    findCommit(root, baseName),
    findRange(root, baseName, head),
    head === "HEAD" ? currentBranch(root) : head,
  ]);
  if (!target || (!range && head !== "HEAD"))
    throw misuse(
      "base_not_found",
      escapeControls(`This repository has no commit ${target ? head : baseName}.`),
    );
  if (!range?.base || range.base === range.tip)
    throw refuse(
      "nothing_to_share",
      escapeControls(
        `${head} has no commit that ${baseName} lacks. Commit the work first, or name an earlier base.`,
      ),
    );
  const { base, tip } = range;
  const [tree, lines] = await together([
    committedTree(workspace, tip),
    gitLines(root, ["rev-list", "--format=%at", `${base}..${tip}`, "--"]),
  ]);
  const commits = Array.from(lines.join("\n").matchAll(/^commit (\w+)\n(\d*)/gm), ([, id = "", seconds]) => ({
    id,
    authoredAt: Number(seconds) * 1000,
  }));
  return { baseName, target, base, tip, tree, branch, commits };
}

/** Only `git clone` and a recent `git fetch` note the remote's HEAD, so the customary names stand in for it. */
async function defaultBranch(root: string, remote: string): Promise<string> {
  const refs = ["HEAD", "main", "master"].map((name) => `refs/remotes/${remote}/${name}`);
  const format = "--format=%(if)%(symref)%(then)%(symref:short)%(else)%(refname:short)%(end)";
  const [first] = await gitLines(root, ["for-each-ref", format, ...refs]);
  if (first) return first;
  throw misuse(
    "base_not_found",
    escapeControls(
      `The default branch of ${remote} is not known here. Name the base, as in: slipway share ${remote}/BRANCH`,
    ),
  );
}

const MAX_NAMED = 5;

/** Why a check in this worktree would say nothing of the commit, and what to do. Undefined if it would. */
export async function describeUncommitted(
  repository: Repository,
  { tree }: SharedRange,
): Promise<string | undefined> {
  let unreadable = "";
  const found = await treeOrNull(repository.worktree.tree(), (reason) => {
    unreadable = reason;
  });
  if (!found) return `The worktree could not be compared with HEAD: ${unreadable}`;
  if (found.id === tree && found.nested === null) return undefined;

  const status = [
    "status",
    "--porcelain",
    "--untracked-files=normal",
    "--ignore-submodules=none",
    "--no-renames",
  ];
  const lines = await gitLines(repository.workspace.worktree_root, [...status, "--", `:(exclude)${ARCHIVE}`]);
  const paths = lines.map((line) => line.slice(3));
  const named = [...paths.slice(0, MAX_NAMED), ...(paths.length > MAX_NAMED ? ["…"] : [])].join(", ");
  const where = named || "files that are marked assume-unchanged or skip-worktree";
  return `The evidence is about HEAD, but there are uncommitted changes in ${escapeControls(where)}. Commit or ignore them, or set them aside with: git stash --include-untracked`;
}
