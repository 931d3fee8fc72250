// Signatures by `ssh-keygen -Y`. slipway never reads a key itself.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ProcessResult, runProcess, together } from "../../platform/process.ts";
import { hasCode } from "../../platform/system-error.ts";
import { refusalsOf } from "../../protocol/errors.ts";
import { clip, normaliseLineEnds } from "../../protocol/text.ts";

const { failure: refuse } = refusalsOf<"signing_failed" | "ssh_keygen_unavailable">();

/** Keeps a signature on a commit or a file from passing for one on a Run, and the other way round. */
const NAMESPACE = "slipway-attestation";

export const MAX_ALLOWED_SIGNERS = 1024 * 1024;

/** Long enough to type a passphrase or touch a security key. */
const TIMEOUT_MS = 300_000;

async function sshKeygen(args: string[], input?: Buffer, cwd?: string): Promise<ProcessResult> {
  const env = process.env as Record<string, string>;
  const options = { env, cwd, input, timeoutMs: TIMEOUT_MS, outputLimit: 4 * 1024 * 1024 };
  try {
    return await runProcess(["ssh-keygen", ...args], options);
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    throw refuse("ssh_keygen_unavailable", "ssh-keygen is not on PATH. Install the OpenSSH client.");
  }
}

const linesOf = (output: Buffer): string[] =>
  normaliseLineEnds(output.toString()).split("\n").filter(Boolean);

const complaintOf = ({ stderr }: ProcessResult): string =>
  `ssh-keygen said: ${clip([...new Set(linesOf(stderr))].join("; "), 500)}`;

/** `key` is a private key's file, or a public key's if ssh-agent holds the private one. */
export async function sign(message: Buffer, key: string): Promise<Buffer> {
  const signed = await sshKeygen(["-Y", "sign", "-q", "-f", key, "-n", NAMESPACE], message);
  if (signed.exitCode === 0) return signed.stdout;
  throw refuse("signing_failed", `Nothing was signed with ${key}. ${complaintOf(signed)}`);
}

/** Such as `SHA256:…`. It takes no passphrase. */
export async function fingerprintOfKey(key: string): Promise<string> {
  const listed = await sshKeygen(["-l", "-E", "sha256", "-f", key]);
  const fingerprint = listed.exitCode === 0 && /SHA256:\S+/.exec(listed.stdout.toString())?.[0];
  if (fingerprint) return fingerprint;
  throw refuse("signing_failed", `${key} is no SSH key that can be read. ${complaintOf(listed)}`);
}

export interface SignatureCheck {
  /** The principal that the allowed signers give the key; null unless the signature is accepted. */
  signer: string | null;
  /** The fingerprint of the key, if it did sign these bytes. */
  key: string | null;
  /** Why it is not accepted. */
  problem: string | null;
}

export async function checkSignature(
  message: Buffer,
  signature: Buffer,
  allowedSigners: string,
): Promise<SignatureCheck> {
  // ssh-keygen takes both as files, and would read a byte order mark as part of the first principal.
  const directory = mkdtempSync(join(tmpdir(), "slipway-"));
  try {
    writeFileSync(join(directory, "signature"), signature);
    writeFileSync(join(directory, "allowed-signers"), normaliseLineEnds(allowedSigners));
    return await checkIn(directory, message);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

async function checkIn(directory: string, message: Buffer): Promise<SignatureCheck> {
  const ask = (args: string[], input?: Buffer) =>
    sshKeygen(["-Y", ...args, "-s", "signature"], input, directory);
  const [made, found] = await together([
    ask(["check-novalidate", "-n", NAMESPACE], message),
    ask(["find-principals", "-f", "allowed-signers"]),
  ]);
  if (made.exitCode !== 0)
    return {
      signer: null,
      key: null,
      problem: `The signature is not of this statement. ${complaintOf(made)}`,
    };

  const key = /SHA256:\S+/.exec(made.stdout.toString())?.[0] ?? null;
  let refusal = found;
  // Finding a principal ignores namespaces and negated patterns, so only `verify` decides.
  for (const signer of linesOf(found.stdout)) {
    const verdict = await ask(["verify", "-f", "allowed-signers", "-I", signer, "-n", NAMESPACE], message);
    if (verdict.exitCode === 0) return { signer, key, problem: null };
    refusal = verdict;
  }
  return { signer: null, key, problem: `The key ${key} is not an allowed signer. ${complaintOf(refusal)}` };
}
