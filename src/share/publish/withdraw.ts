// The use case of `share --withdraw`.
import type { Repository } from "../../engine/repository.ts";
import { findCommit } from "../../git/commit.ts";
import { withBlobs } from "../../git/line-history.ts";
import { pushTargets } from "../../git/transport.ts";
import { committedTree } from "../../git/tree.ts";
import { AttestationError, MAX_ATTESTATION } from "../../protocol/dsse.ts";
import { parseEvidence } from "../../protocol/evidence.ts";
import { EVIDENCE_FILE, keyIdOf } from "../../query/evidence/refs.ts";
import { chooseRemote, transferFailed } from "../remote/refs.ts";
import { findSigningKey } from "./key.ts";
import { currentBranch } from "./range.ts";
import { deleteEvidence, type HeldEvidence, heldEvidence } from "./remote.ts";

export interface WithdrawOptions {
  remote: string | undefined;
  key: string | undefined;
  /** By default, what was shared from the branch that is checked out, or is about HEAD's tree. */
  scope: { branch: string } | "all" | undefined;
  /** Returns whether to go ahead. Not called if there is nothing to withdraw. */
  ask(remote: string, found: WithdrawnEvidence[]): boolean;
}

/** `branch` and `created_at` are null if the statement cannot be read. */
export type WithdrawnEvidence = HeldEvidence & { branch: string | null; created_at: string | null };

export async function withdrawEvidence(repository: Repository, options: WithdrawOptions) {
  const root = repository.workspace.worktree_root;
  const remote = await chooseRemote(root, options.remote);
  const { fingerprint } = await findSigningKey(root, options.key);
  const isMeant = await matcherOf(repository, options.scope);
  const failed = transferFailed(`withdraw from ${remote}`);

  const plans = [];
  for (const target of await pushTargets(root, remote).catch(failed)) {
    const held = await heldEvidence(repository, remote, target, keyIdOf(fingerprint)).catch(failed);
    plans.push({ target, meant: (await described(root, held)).filter(isMeant) });
  }
  const found = [...new Map(plans.flatMap(({ meant }) => meant).map((each) => [each.ref, each])).values()];
  const isWithdrawn = found.length > 0 && options.ask(remote, found);
  if (isWithdrawn)
    for (const { target, meant } of plans) await deleteEvidence(root, remote, target, meant).catch(failed);
  return { remote, fingerprint, found, isWithdrawn };
}

async function matcherOf({ workspace }: Repository, scope: WithdrawOptions["scope"]) {
  if (scope) return (each: WithdrawnEvidence) => scope === "all" || each.branch === scope.branch;
  const branch = await currentBranch(workspace.worktree_root);
  const head = await findCommit(workspace.worktree_root, "HEAD");
  const tree = head && (await committedTree(workspace, head));
  return (each: WithdrawnEvidence) => each.tree === tree || (branch !== null && each.branch === branch);
}

async function described(root: string, held: HeldEvidence[]): Promise<WithdrawnEvidence[]> {
  const all = held.map((each): WithdrawnEvidence => ({ ...each, branch: null, created_at: null }));
  const blobs = withBlobs(root, all, ({ commit }) => `${commit}:${EVIDENCE_FILE}`, MAX_ATTESTATION);
  for await (const [each, bytes] of blobs) {
    try {
      const { range, created_at } = parseEvidence(bytes.toString()).claims.predicate;
      Object.assign(each, { branch: range.branch, created_at });
    } catch (error) {
      if (!(error instanceof AttestationError)) throw error;
    }
  }
  return all.sort((a, b) => (a.created_at ?? "").localeCompare(b.created_at ?? ""));
}
