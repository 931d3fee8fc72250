// `--allowed-signers FILE`.
import { existsSync } from "node:fs";
import { readSettingsFile } from "../../config/load.ts";
import { MAX_ALLOWED_SIGNERS } from "../../query/evidence/ssh.ts";
import { misuse } from "../../share/errors.ts";

/** A shell's `<(…)` is there, but leads to no file. */
export const absence = (file: string): string =>
  existsSync(file) ? "is not a regular file" : "does not exist";

export function readAllowedSigners(file: string): string {
  const unavailable = (problem: string) =>
    misuse("allowed_signers_unavailable", `The allowed-signers file ${file} ${problem}.`);
  const text = readSettingsFile(file, MAX_ALLOWED_SIGNERS, unavailable);
  if (text === undefined) throw unavailable(absence(file));
  return text;
}
