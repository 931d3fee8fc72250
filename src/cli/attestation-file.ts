// The files of `attest --out` and `verify --attestation`.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readSettingsFile } from "../config/load.ts";
import { replaceFile } from "../platform/disk.ts";
import { nativeDisk } from "../platform/native-disk.ts";
import { isSystemError } from "../platform/system-error.ts";
import { byteSize } from "../protocol/text.ts";
import {
  type Attestation,
  AttestationError,
  MAX_ATTESTATION,
  parseAttestation,
} from "../share/attestation/envelope.ts";
import { misuse, refuse } from "../share/attestation/errors.ts";
import { MAX_ALLOWED_SIGNERS } from "../share/attestation/ssh.ts";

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

/** A shell's `<(…)` is there, but leads to no file. */
const absence = (file: string): string => (existsSync(file) ? "is not a regular file" : "does not exist");

export function readAttestation(file: string): Attestation {
  const about = (problem: string) => `The attestation ${file} ${problem}.`;
  const invalid = (problem: string) => refuse("attestation_invalid", about(problem));
  const text = readSettingsFile(file, MAX_ATTESTATION, invalid);
  if (text === undefined) throw misuse("attestation_unavailable", about(absence(file)));
  try {
    return parseAttestation(text);
  } catch (error) {
    throw error instanceof AttestationError ? invalid(error.message) : error;
  }
}

export function readAllowedSigners(file: string): string {
  const unavailable = (problem: string) =>
    misuse("allowed_signers_unavailable", `The allowed-signers file ${file} ${problem}.`);
  const text = readSettingsFile(file, MAX_ALLOWED_SIGNERS, unavailable);
  if (text === undefined) throw unavailable(absence(file));
  return text;
}
