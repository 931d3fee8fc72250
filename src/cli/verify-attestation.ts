// `verify --attestation`.

import { readSettingsFile } from "../config/load.ts";
import { AttestationError, MAX_ATTESTATION } from "../protocol/dsse.ts";
import { CONTRACT_VERSION } from "../protocol/fields.ts";
import { plural } from "../protocol/text.ts";
import { badge, code, type DocumentSection, faint, type Line, strong } from "../reports/document.ts";
import { commandBeside } from "../reports/sections/evidence.ts";
import { shortHash } from "../reports/words.ts";
import type { VerifyOptions } from "../share/attestation/policy.ts";
import { type ParsedAttestation, parseAttestation } from "../share/attestation/statement.ts";
import {
  type JournalPoint,
  type Point,
  type Verification,
  verifyAttestation,
} from "../share/attestation/verify.ts";
import { misuse, refuse } from "../share/errors.ts";
import type { Context, Reply } from "./command.ts";
import { absence, readAllowedSigners } from "./input/allowed-signers.ts";
import { printNotices, printSections } from "./prose/document.ts";
import { requiredLine } from "./prose/required-check.ts";
import type { Screen } from "./screen.ts";

export async function verifyAttestationFile(
  files: { attestation: string; allowedSigners: string | undefined },
  options: Omit<VerifyOptions, "signers">,
  context: Context,
): Promise<Reply> {
  const attestation = readAttestation(files.attestation);
  const signers = files.allowedSigners === undefined ? undefined : readAllowedSigners(files.allowedSigners);
  const verification = await verifyAttestation(await context.repository(), attestation, {
    ...options,
    signers,
  });
  return {
    json: () => ({ contract_version: CONTRACT_VERSION, ...verification }),
    prose: (screen) =>
      [
        printSections([section(verification, screen)], screen),
        ...printNotices(verification.notices, screen),
        verdict(verification, screen),
      ].join("\n\n"),
    exitCode: verification.verified ? 0 : 3,
  };
}

function section({ run_id, run_state, points }: Verification, screen: Screen): DocumentSection {
  const { signature, tree, repository, journal, checks, policy } = points;
  const entry = (name: string, { ok, detail }: Point, more: Line[] = [], label = "") => ({
    title: [
      strong(name),
      ok === null ? badge("not checked", "notable") : ok ? badge("ok", "good") : badge("failed", "bad"),
    ],
    text: detail,
    fields: more.length > 0 ? [{ label, lines: more }] : [],
  });
  const rows = checks.rows.map(({ name, command, directory, status, required }): Line => {
    const words = commandBeside(name, command, directory);
    return [strong(name), badge(status, "faint"), words && code(words), required && faint("(required)")];
  });
  const entries = [
    entry("Signature", signature),
    entry("Tree", tree),
    entry("Repository", repository),
    entry("Journal", journal, unsignedLines(journal), "Unsigned"),
    entry("Checks", checks, rows, "Stated"),
    ...(policy ? [entry("Policy", policy, policy.rows.map(requiredLine), "Required")] : []),
  ];
  const unfinished = run_state === "ended" ? "" : ", which had not ended";
  return {
    title: `Attestation of Run ${screen.id(run_id)}${unfinished}`,
    blocks: [{ kind: "entries", entries }],
  };
}

function unsignedLines({ unsigned }: JournalPoint): Line[] {
  if (!unsigned) return [];
  const { records, removed_texts: removed, cleaned_copies: cleaned } = unsigned;
  return [
    records > 0 && `${plural(records, "record")} after the attested head`,
    removed > 0 && `the removal of ${plural(removed, "text")}, by a redaction or a repair`,
    cleaned > 0 && `the cleaned wording of ${plural(cleaned, "text")}`,
  ].flatMap((text) => (text ? [[{ text, tone: "notable" }]] : []));
}

function verdict({ verified, commit, base, points }: Verification, screen: Screen): string {
  const named = (ok: boolean | null) =>
    Object.entries(points)
      .flatMap(([name, point]) => (point.ok === ok ? [name] : []))
      .join(", ");
  const subject = `for commit ${shortHash(commit)}${base ? `, by the policy of ${shortHash(base)}` : ""}`;
  if (!verified)
    return `The attestation ${screen.bad("does not verify")} ${subject}. Failed: ${named(false)}.`;
  const skipped = named(null) && ` Not checked: ${named(null)}.`;
  return `The attestation ${screen.good("verifies")} ${subject}.${skipped} Whether to merge is a person's call.`;
}

function readAttestation(file: string): ParsedAttestation {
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
