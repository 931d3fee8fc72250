// Gathers the facts for a Statement, signs it, and puts it in a file or a summary of it on a pull request.

import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { treeOrNull } from "../../engine/facts.ts";
import type { Repository } from "../../engine/repository.ts";
import { findCommit } from "../../git/commit.ts";
import { rootCommits } from "../../git/objects.ts";
import { committedTree } from "../../git/tree.ts";
import { GhError } from "../../github/gh.ts";
import { findPullRequest, type PullRequest, postComment } from "../../github/pull-request.ts";
import { replaceFile } from "../../platform/disk.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { isSystemError } from "../../platform/system-error.ts";
import { type DsseEnvelope, dsseEnvelope, MAX_ATTESTATION, signedBytes } from "../../protocol/dsse.ts";
import { byteSize } from "../../protocol/text.ts";
import { sign } from "../../query/evidence/ssh.ts";
import { inspectKnownRun, worktreeOf } from "../../query/known-runs.ts";
import { integrityOf } from "../../reports/integrity.ts";
import { ledgerOf } from "../../reports/usage/ledger.ts";
import { type Prices, pricesFor } from "../../reports/usage/prices.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { Run } from "../../run/run.ts";
import { type AskConsent, requireConsent, textPart } from "../consent.ts";
import { refuse } from "../errors.ts";
import type { StatementFacts } from "./statement.ts";

const notAttestable = (id: string, why: string) =>
  refuse("run_not_attestable", `Run ${id} cannot be attested. ${why}`);

/** Refuses a record that does not verify: a signature would vouch for what is left of it. */
export async function gatherFacts(
  repository: Repository,
  reference: string | undefined,
  userPrices: Prices["user"],
): Promise<StatementFacts> {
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
    const tree = run.finalTree;
    if (tree) return tree;
    throw notAttestable(run.id, "The tree that it ended with was not observed. Fork it, and end the fork.");
  }
  const worktree = await worktreeOf(repository, run);
  if (!worktree)
    throw notAttestable(run.id, "It has not ended, and its worktree is not here to give a tree.");
  return worktree.tree();
}

/** False once the work has been edited, as by a formatter in a commit hook. */
export async function isTreeCheckedOut({ workspace, worktree }: Repository, { id }: Tree): Promise<boolean> {
  const head = await findCommit(workspace.worktree_root, "HEAD");
  if (head && (await committedTree(workspace, head)) === id) return true;
  return (await treeOrNull(worktree.tree()))?.id === id;
}

export async function signStatement(statement: object, key: string): Promise<DsseEnvelope> {
  const payload = Buffer.from(JSON.stringify(statement));
  return dsseEnvelope(payload, await sign(signedBytes(payload), key));
}

/** Whole or not at all, so that a failure keeps an earlier attestation. Returns the absolute path. */
export function writeAttestation(file: string, text: string): string {
  const [path, disk] = [resolve(file), nativeDisk()];
  const fail = (why: string) =>
    refuse("attestation_not_written", `Nothing was written to "${file}": ${why}.`);
  if (byteSize(text) > MAX_ATTESTATION) throw fail(`verify reads at most ${MAX_ATTESTATION} bytes`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    if (!["file", "missing"].includes(disk.kind(path))) throw fail("it is not a regular file");
    replaceFile(disk, path, Buffer.from(text));
  } catch (error) {
    throw isSystemError(error) ? fail(error.message) : error;
  }
  return path;
}

export interface SummaryComment {
  runId: string;
  /** The first line of `markdown`, by which an earlier comment about the same Run is found. */
  marker: string;
  markdown: string;
  /** The texts that it quotes, whole, since one that is cut could hide a credential from the search. */
  texts: unknown[];
}

/** Comments on pull request `number`, or else the branch's. Nothing of the Run reaches gh before the user has agreed. */
export async function postSummary(
  { workspace: { worktree_root: root } }: Repository,
  { runId, marker, markdown, texts }: SummaryComment,
  number: number | undefined,
  ask: AskConsent,
) {
  const target = await requirePullRequest(root, number);
  const parts = [{ ...textPart("the summary", markdown), passages: [{ content: [markdown, texts] }] }];
  await requireConsent({ runId, destination: `posted to ${target.url}`, parts, text: markdown }, ask);
  return postOn(target, marker, markdown);
}

export async function requirePullRequest(root: string, number: number | undefined): Promise<PullRequest> {
  const target = await findPullRequest(root, number).catch(ghFailed("Nothing was posted."));
  if (target) return target;
  throw notFound(number);
}

export const postOn = (target: PullRequest, marker: string, markdown: string) =>
  postComment(target, marker, markdown).catch(ghFailed("The summary may not have been posted."));

const ghFailed =
  (result: string) =>
  (error: unknown): never => {
    if (!(error instanceof GhError)) throw error;
    const advice = "It is safe to try again, and --markdown prints the summary.";
    throw refuse("comment_failed", `${result} ${advice} ${error.message}`);
  };

const notFound = (number: number | undefined) =>
  refuse(
    "pull_request_not_found",
    number === undefined
      ? "What is checked out has no open pull request. Open one, or name one with --pr NUMBER."
      : `This repository has no pull request ${number}.`,
  );
