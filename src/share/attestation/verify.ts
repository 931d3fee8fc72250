// Holds an attestation against a commit and this clone. Offline, and it writes nothing.
import type { Repository } from "../../engine/repository.ts";
import { findCommit } from "../../git/commit.ts";
import { rootCommits } from "../../git/objects.ts";
import { committedTree } from "../../git/tree.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import { archiveOf } from "../../query/archives.ts";
import { inspectArchive, inspectKnownRun } from "../../query/known-runs.ts";
import { relate } from "../merge.ts";
import { type PolicyNotice, policyNotices } from "../policy/notices.ts";
import { readPolicy, SIGNERS_FILE } from "../policy/read.ts";
import type { Attestation } from "./envelope.ts";
import { misuse } from "./errors.ts";
import {
  type Copy,
  checksPoint,
  journalPoint,
  policyPoint,
  recordedChecks,
  repositoryPoint,
  signaturePoint,
  treePoint,
} from "./points.ts";
import { checkSignature } from "./ssh.ts";

export type Verification = Awaited<ReturnType<typeof verifyAttestation>>;

export interface VerifyOptions {
  /** The commit that the attestation must be about. */
  commit: string;
  /** The commit whose policy applies. */
  base: string | undefined;
  /** Names that are required beside the base's. */
  require: string[];
  /** The text of an allowed-signers file, in place of the base's. */
  signers: string | undefined;
}

export async function verifyAttestation(
  repository: Repository,
  { claims, message, signatures }: Attestation,
  options: VerifyOptions,
) {
  const { workspace } = repository;
  const root = workspace.worktree_root;
  const { id, state } = claims.predicate.run;
  const commit = await requireCommit(root, options.commit);
  const base = options.base === undefined ? null : await requireCommit(root, options.base);
  const policy = base === null ? undefined : await readPolicy(root, base, options.require);
  const signers = options.signers ?? policy?.signers;
  if (signers === undefined)
    throw misuse(
      "allowed_signers_unavailable",
      `The base ${options.base} has no ${SIGNERS_FILE}, so it allows nobody. Commit one there first.`,
    );

  const [checked, tree, roots, copy, notices] = await Promise.all([
    Promise.all(signatures.map((signature) => checkSignature(message, signature, signers))),
    committedTree(workspace, commit),
    rootCommits(root, commit),
    findCopy(repository, id, claims.predicate.journal.sequence),
    base && policy ? policyNotices(root, policy, base, commit) : [NO_BASE],
  ]);
  const signature = signaturePoint(checked);
  const journal = journalPoint(claims, copy);
  const recorded =
    journal.ok && copy?.history?.journal ? recordedChecks(claims, copy.history.journal) : undefined;
  // A redaction may have reworded a command, which the statement still has as it ran.
  const verbatim = journal.unsigned?.removed_texts === 0 ? recorded : undefined;
  const points = {
    signature,
    tree: treePoint(claims, tree),
    repository: repositoryPoint(claims, roots),
    journal,
    checks: checksPoint(claims, signature.ok, recorded),
    ...(policy && { policy: policyPoint(claims, policy.required, signature.ok, verbatim) }),
  };
  const verified = Object.values(points).every(({ ok }) => ok !== false);
  return { verified, run_id: id, run_state: state, commit, base, points, notices };
}

const NO_BASE: PolicyNotice = {
  code: "nothing_required",
  message: "Without --base no check is required, so any command that passed will do.",
  paths: [],
};

async function requireCommit(root: string, revision: string): Promise<string> {
  const commit = await findCommit(root, revision);
  if (commit) return commit;
  throw misuse("commit_not_found", `This repository has no commit ${revision}.`);
}

/** A copy that was fetched before the Run reached `sequence` gives way to an archive that continues it. */
async function findCopy(repository: Repository, id: string, sequence: number): Promise<Copy | undefined> {
  const copy = await knownCopy(repository, id);
  const records = copy?.damage ? undefined : copy?.history?.journal?.records;
  if (!records || records.length >= sequence) return copy;
  const archive = archiveOf(repository.workspace.worktree_root, id);
  const isContinued = archive && relate(records, archive.history?.journal?.records ?? []) === "behind";
  return isContinued ? inspectArchive(repository, archive) : copy;
}

async function knownCopy(repository: Repository, id: string): Promise<Copy | undefined> {
  try {
    const copy = await inspectKnownRun(repository, id);
    // Another Run may have this ID as its slug, or as the start of its own.
    return copy.id === id ? copy : undefined;
  } catch (error) {
    if (error instanceof SlipwayError && error.code === "run_not_found") return undefined;
    throw error;
  }
}
