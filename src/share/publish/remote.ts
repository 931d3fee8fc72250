// Puts one key's evidence on a remote, and takes it off again.
import type { Repository } from "../../engine/repository.ts";
import { git, gitLines } from "../../git/git.ts";
import { commitFiles } from "../../git/objects.ts";
import { mirrorOf } from "../../git/refs.ts";
import { type PushTarget, pushRefs, pushTargets } from "../../git/transport.ts";
import { EVIDENCE_FILE, evidenceRef, mirroredEvidence, parseEvidenceRef } from "../../query/evidence/refs.ts";
import { transferFailed, updateMirrors } from "../remote/refs.ts";

/** A ref as the remote has it. */
export interface HeldEvidence {
  ref: string;
  tree: string;
  commit: string;
}

/** What `target` holds under this key's name now: about `tree`, or about any. */
export async function heldEvidence(
  { workspace }: Repository,
  remote: string,
  target: PushTarget,
  keyId: string,
  tree?: string,
): Promise<HeldEvidence[]> {
  // A pattern, since Git refuses to fetch a plain name that is not there.
  const pattern = tree === undefined ? evidenceRef("*", keyId) : evidenceRef(tree, `${keyId}*`);
  await updateMirrors(workspace, remote, [pattern], target.readFrom);
  const list = ["for-each-ref", "--format=%(objectname) %(refname)", mirroredEvidence(remote, tree)];
  return (await gitLines(workspace.worktree_root, list)).flatMap((line) => {
    const [commit = "", name = ""] = line.split(" ");
    const named = parseEvidenceRef(name);
    return named?.keyId === keyId ? [{ ref: evidenceRef(named.tree, keyId), tree: named.tree, commit }] : [];
  });
}

/** Replaces whatever this key said of the tree before. Returns the ref. */
export async function pushEvidence(
  repository: Repository,
  remote: string,
  { tree, keyId, document }: { tree: string; keyId: string; document: string },
): Promise<string> {
  const root = repository.workspace.worktree_root;
  const name = evidenceRef(tree, keyId);
  const send = async () => {
    const files = new Map([[EVIDENCE_FILE, [Buffer.from(document)]]]);
    const commit = await commitFiles(root, files, `Evidence for tree ${tree}`, new Date(repository.now()));
    for (const target of await pushTargets(root, remote)) {
      const [held] = await heldEvidence(repository, remote, target, keyId, tree);
      await pushRefs(root, target.pushTo, [{ name, commit, expected: held?.commit ?? "" }]);
    }
    await git(root, ["update-ref", mirrorOf(remote, name), commit]);
  };
  await send().catch(transferFailed(`push to ${remote} (without the right to, use --out FILE)`));
  return name;
}

/** Each ref is an argument twice, and a command line has a limit. */
const REFS_PER_PUSH = 50;

export async function deleteEvidence(root: string, remote: string, target: PushTarget, held: HeldEvidence[]) {
  for (let start = 0; start < held.length; start += REFS_PER_PUSH) {
    const some = held.slice(start, start + REFS_PER_PUSH);
    await pushRefs(
      root,
      target.pushTo,
      some.map(({ ref, commit }) => ({ name: ref, commit: "", expected: commit })),
    );
    const input = some.map(({ ref }) => `delete ${mirrorOf(remote, ref)}\n`).join("");
    await git(root, ["update-ref", "--no-deref", "--stdin"], { input });
  }
}
