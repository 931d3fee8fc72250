// Whether a Run's journal is intact and its checks pass, and whether those checks are about the work at hand.
import { treeOrNull } from "../engine/facts.ts";
import { localTo } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { integrityOf } from "../reports/integrity.ts";
import { checksOf } from "../reports/report.ts";
import type { Tree } from "../run/events/audit.ts";
import type { Run } from "../run/run.ts";
import { isSameTree } from "../run/unresolved.ts";
import { inspectKnownRun, treeToday, worktreeOf } from "./known-runs.ts";

/** Why a Run's passing checks may say nothing about the work at hand. */
export interface RelevanceNotice {
  code: "worktree_changed" | "worktree_unread" | "other_branch";
  message: string;
}

export async function verifyRun(
  repository: Repository,
  reference: string | undefined,
  options: { checks: boolean },
) {
  const inspected = await inspectKnownRun(repository, reference);
  const integrity = integrityOf(inspected);
  // What is left of a damaged journal may lack the very check that failed.
  const run = options.checks && !inspected.damage ? inspected.history?.run : undefined;
  const checks = run && checksOf(run, { tree: await treeToday(await worktreeOf(repository, run), run) });
  const notices = run ? await noticesAbout(repository, run, reference !== undefined) : [];
  const verified = integrity.status === "intact" && (!options.checks || checks?.passes_checks === true);
  return { id: inspected.id, verified, integrity, checks, notices };
}

async function noticesAbout(repository: Repository, run: Run, wasNamed: boolean): Promise<RelevanceNotice[]> {
  const { worktree } = repository;
  const [tree, seen] = await Promise.all([
    run.state === "ended" ? treeOrNull(worktree.tree()) : null,
    wasNamed ? undefined : worktree.observe(),
  ]);
  return [
    seen?.snapshot && branchNotice(run, seen.branch),
    treeNotice(run, tree, localTo(repository)(run)),
  ].filter((notice) => notice !== undefined);
}

/** `tree` is this worktree's; null if it could not be read. */
function treeNotice(run: Run, tree: Tree | null, isOwnWorktree: boolean): RelevanceNotice | undefined {
  const final = run.finalTree;
  if (!final || (tree && isSameTree(final, tree))) return undefined;
  if (!tree)
    return {
      code: "worktree_unread",
      message: "The worktree could not be read, and may have changed since the Run ended.",
    };
  const fact = isOwnWorktree
    ? "The worktree has changed since the Run ended"
    : "This worktree differs from what the Run ended with";
  return {
    code: "worktree_changed",
    message: `${fact}. Its checks say nothing about the files as they are now.`,
  };
}

const place = (branch: string | null): string =>
  branch === null ? "a detached HEAD" : `the branch ${branch}`;

/** For a Run that was picked for the user. `branch` is the one checked out. */
function branchNotice(run: Run, branch: string | null): RelevanceNotice | undefined {
  if (run.branch === branch) return undefined;
  const message = `No RUN was given, and this one (${run.slug}) was started on ${place(run.branch)}, while you are on ${place(branch)}.`;
  return { code: "other_branch", message };
}
