// Where evidence is kept: one ref for each tree and key, at a commit with no parent and one file. Sharing a tree
// again replaces that ref, and withdrawing deletes it. Anyone who can push can write any of these refs, so a name only
// says where to look: the signed statement says which tree it is about, and the signature whose it is.
import { MIRRORS, mirrorOf, OUR_REFS } from "../../git/refs.ts";

export const EVIDENCE_REFS = `${OUR_REFS}evidence/`;

/** The commit's one file: a DSSE envelope. */
export const EVIDENCE_FILE = "evidence.json";

/** A key's name in a ref: the first 32 hex digits of its fingerprint, which ssh-keygen prints as `SHA256:…`. */
export const keyIdOf = (fingerprint: string): string =>
  Buffer.from(fingerprint.slice("SHA256:".length), "base64").toString("hex", 0, 16);

/** On the remote. `mirrorOf` gives its name in a clone. */
export const evidenceRef = (tree: string, keyId: string): string => `${EVIDENCE_REFS}${tree}/${keyId}`;

/** The prefix of what `remote` had about `tree`, or about any tree. Git lists a prefix without reading other refs. */
export const mirroredEvidence = (remote: string, tree?: string): string =>
  mirrorOf(remote, tree === undefined ? EVIDENCE_REFS : evidenceRef(tree, ""));

const MIRRORED = new RegExp(`^${MIRRORS}([^/]+)/evidence/([0-9a-f]{40}|[0-9a-f]{64})/([0-9a-f]{32})$`);

/** What a mirror's name claims. Undefined for a name that `share` would not write. */
export function parseEvidenceRef(name: string): { remote: string; tree: string; keyId: string } | undefined {
  const [, remote, tree = "", keyId = ""] = MIRRORED.exec(name) ?? [];
  return remote === undefined
    ? undefined
    : { remote: remote.replaceAll("%2F", "/").replaceAll("%25", "%"), tree, keyId };
}
