// `verify --base`, without an attestation's file.
import { CONTRACT_VERSION } from "../protocol/fields.ts";
import { plural } from "../protocol/text.ts";
import {
  badge,
  code,
  type DocumentSection,
  documentField,
  type Entry,
  faint,
  type Line,
  listField,
  strong,
} from "../reports/document.ts";
import { shortHash, timeWords } from "../reports/words.ts";
import type { VerifyOptions } from "../share/attestation/policy.ts";
import { type EvidenceVerdict, verifyEvidence } from "../share/evidence/verify.ts";
import type { Context, Reply } from "./command.ts";
import { readAllowedSigners } from "./input/allowed-signers.ts";
import { printNotices, printSections } from "./prose/document.ts";
import { requiredLine } from "./prose/required-check.ts";
import type { Screen } from "./screen.ts";

const MAX_IGNORED = 10;

export async function verifyEvidenceReply(
  allowedSigners: string | undefined,
  options: Omit<VerifyOptions, "signers"> & { base: string },
  context: Context,
): Promise<Reply> {
  const signers = allowedSigners === undefined ? undefined : readAllowedSigners(allowedSigners);
  const result = await verifyEvidence((await context.repository()).workspace, { ...options, signers });
  return {
    json: () => ({ contract_version: CONTRACT_VERSION, ...result }),
    prose: (screen) =>
      [
        printSections(sections(result), screen),
        ...printNotices(result.notices, screen),
        verdict(result, screen),
      ]
        .filter(Boolean)
        .join("\n\n"),
    exitCode: result.verified ? 0 : 3,
  };
}

function sections({ tree, statements, ignored }: EvidenceVerdict): DocumentSection[] {
  const passedOver = ignored.slice(0, MAX_IGNORED).map(
    ({ source, code: reason, detail }): Entry => ({
      title: [badge(reason, "notable"), code(source, "faint")],
      text: detail,
    }),
  );
  if (ignored.length > MAX_IGNORED)
    passedOver.push({ title: [faint(`and ${ignored.length - MAX_IGNORED} more, which --json lists`)] });
  const section = (title: string, entries: Entry[]): DocumentSection[] =>
    entries.length > 0 ? [{ title, blocks: [{ kind: "entries", entries }] }] : [];
  return [
    ...section(`Evidence for tree ${shortHash(tree)}`, statements.map(statementEntry)),
    ...section("Not counted", passedOver),
  ];
}

function statementEntry(statement: EvidenceVerdict["statements"][number]): Entry {
  const { signer, key, created_at, ok, range, covers_range, policy, checks } = statement;
  const others = checks
    .filter(({ name }) => !policy.some((row) => row.name === name.normalize()))
    .map(({ name, status }): Line => [strong(name), badge(status, status === "passed" ? "faint" : "bad")]);
  return {
    title: [strong(signer), ok ? badge("ok", "good") : badge("failed", "bad"), faint(timeWords(created_at))],
    fields: [
      ...documentField("Key", code(key)),
      ...documentField(
        "Covers",
        `${plural(range.commits, "commit")} since ${shortHash(range.base)}`,
        !covers_range && badge("partial", "notable"),
      ),
      ...listField("Required", policy.map(requiredLine)),
      ...listField("Also ran", others),
    ],
  };
}

function verdict({ verified, commit, base, tree, statements }: EvidenceVerdict, screen: Screen): string {
  const outcome = verified ? screen.good("verifies") : screen.bad("does not verify");
  const sentence = `Commit ${shortHash(commit)} ${outcome} by the policy of ${shortHash(base)}.`;
  if (verified) return `${sentence}\nWhether to merge is a person's call.`;
  if (statements.length > 0) return `${sentence}\nEach allowed signer's latest statement must pass.`;
  return [
    sentence,
    `No allowed signer's evidence is here for its tree, ${shortHash(tree)}.`,
    "Its author runs slipway share after the last commit; slipway fetch brings that.",
  ].join("\n");
}
