// Who signed a piece of evidence, and whether the repository allows them, for a reader who names no base.
import type { Signer } from "../../attribution/authorship.ts";
import { findCommit } from "../../git/commit.ts";
import { together } from "../../platform/process.ts";
import type { Signed } from "../../protocol/dsse.ts";
import { SlipwayError, usageError } from "../../protocol/errors.ts";
import type { EvidenceStatement } from "../../protocol/evidence.ts";
import { readCommitted, SIGNERS_FILE } from "./committed-settings.ts";
import { checkSignature, MAX_ALLOWED_SIGNERS } from "./ssh.ts";

/** The default branch comes first, since a pull request that is checked out may allow its own key. */
const TRUSTED = [
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "HEAD",
];

/** The text of the allowed-signers file. One that is missing or cannot be read allows nobody. */
export async function trustedSigners(root: string): Promise<string> {
  for (const revision of TRUSTED) {
    const commit = await findCommit(root, revision);
    if (!commit) continue;
    try {
      const refuse = (problem: string) => usageError("invalid_usage", problem);
      const [text = ""] = await readCommitted(root, commit, [
        { path: SIGNERS_FILE, limit: MAX_ALLOWED_SIGNERS, refuse },
      ]);
      return text;
    } catch (error) {
      if (error instanceof SlipwayError) return "";
      throw error;
    }
  }
  return "";
}

/** Undefined if nobody signed these very bytes. */
export async function signerOf(
  { claims, message, signatures }: Signed<EvidenceStatement>,
  allowedSigners: string,
): Promise<Signer | undefined> {
  const checked = await together(signatures.map((each) => checkSignature(message, each, allowedSigners)));
  const { signer = null, key } =
    checked.find((each) => each.signer) ?? checked.find((each) => each.key) ?? {};
  return key ? { name: signer ?? claims.predicate.person, key, allowed: signer !== null } : undefined;
}
