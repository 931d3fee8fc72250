// Gathers the facts for a Statement, and signs it.

import { treeOrNull } from "../../engine/facts.ts";
import type { Repository } from "../../engine/repository.ts";
import { findCommit } from "../../git/commit.ts";
import { rootCommits } from "../../git/objects.ts";
import { committedTree } from "../../git/tree.ts";
import { inspectKnownRun, worktreeOf } from "../../query/known-runs.ts";
import { integrityOf } from "../../reports/integrity.ts";
import { ledgerOf } from "../../reports/usage/ledger.ts";
import { type Prices, pricesFor } from "../../reports/usage/prices.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { Run } from "../../run/run.ts";
import { finalTree } from "../../run/unresolved.ts";
import { type Envelope, envelopeOf, signedBytes } from "./envelope.ts";
import { refuse } from "./errors.ts";
import { sign } from "./ssh.ts";
import type { Facts, Statement } from "./statement.ts";

const notAttestable = (id: string, why: string) =>
  refuse("run_not_attestable", `Run ${id} cannot be attested. ${why}`);

/** Refuses a record that does not verify: a signature would vouch for what is left of it. */
export async function gatherFacts(
  repository: Repository,
  reference: string | undefined,
  userPrices: Prices["user"],
): Promise<Facts> {
  const subject = await inspectKnownRun(repository, reference);
  const { status, problems } = integrityOf(subject);
  const { run, journal } = subject.history ?? {};
  if (status !== "intact" || !run || !journal) throw notAttestable(subject.id, problems.join(" "));
  const [tree, roots, prices] = await Promise.all([
    treeOf(repository, run),
    rootCommits(repository.workspace.worktree_root),
    pricesFor(ledgerOf(run).entries, userPrices),
  ]);
  return { run, journal, tree, rootCommits: roots, prices };
}

/** The tree that its checks are held against. */
async function treeOf(repository: Repository, run: Run): Promise<Tree> {
  if (run.state === "ended") {
    const tree = finalTree(run);
    if (tree) return tree;
    throw notAttestable(run.id, "The tree that it ended with was not observed. Fork it, and end the fork.");
  }
  const worktree = await worktreeOf(repository, run);
  if (!worktree)
    throw notAttestable(run.id, "It has not ended, and its worktree is not here to give a tree.");
  return worktree.tree();
}

/** False once the work has been edited, as by a formatter in a commit hook. */
export async function isTreeAtHand({ workspace, worktree }: Repository, { id }: Tree): Promise<boolean> {
  const head = await findCommit(workspace.worktree_root, "HEAD");
  if (head && (await committedTree(workspace, head)) === id) return true;
  return (await treeOrNull(worktree.tree()))?.id === id;
}

export async function signStatement(statement: Statement, key: string): Promise<Envelope> {
  const payload = Buffer.from(JSON.stringify(statement));
  return envelopeOf(payload, await sign(signedBytes(payload), key));
}
