// The points of a verification, each judged apart from the others. Pure.

import { foldPrefix } from "../../engine/scan-history.ts";
import { plural } from "../../protocol/text.ts";
import type { inspectKnownRun } from "../../query/known-runs.ts";
import { type CheckReport, checkReport } from "../../reports/checks.ts";
import { integrityOf } from "../../reports/integrity.ts";
import { shortHash } from "../../reports/words.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Journal } from "../../store/journal.ts";
import { judgeChecks, type RequiredCheck } from "../policy/judge.ts";
import type { Claims } from "./envelope.ts";
import type { SignatureCheck } from "./ssh.ts";
import { checkOf, journalDigest } from "./statement.ts";

export interface Point {
  /** Null: it could not be checked here. */
  ok: boolean | null;
  /** Whole sentences. */
  detail: string;
}

/** The Run as this clone has it. */
export type Copy = Awaited<ReturnType<typeof inspectKnownRun>>;

const treeOf = ({ subject, predicate }: Claims): Tree => ({
  id: subject[0].digest.gitTree,
  nested: predicate.nested_edits,
});

/** One accepted signature is enough. */
export function signaturePoint(checks: SignatureCheck[]) {
  const { signer, key, problem } = checks.find((each) => each.signer !== null) ??
    checks[0] ?? { signer: null, key: null, problem: "The statement is not signed." };
  return { ok: signer !== null, detail: problem ?? `Signed by ${signer}, with the key ${key}.`, signer, key };
}

export function treePoint(claims: Claims, actual: string) {
  const { id, nested } = treeOf(claims);
  const point = (ok: boolean, detail: string) => ({ ok, detail, attested: id, actual });
  if (id !== actual) return point(false, `The commit has tree ${shortHash(actual)}, not ${shortHash(id)}.`);
  return nested === null
    ? point(true, `The commit has the attested tree, ${shortHash(id)}.`)
    : point(false, "The worktree also had edits in a submodule or nested repository, which no commit holds.");
}

/** One root in common is enough: merging an unrelated history adds roots, and squashing it drops them. */
export function repositoryPoint({ predicate }: Claims, actual: string[] | null): Point {
  const attested = predicate.repository.root_commits;
  if (!actual) return { ok: null, detail: "This clone is shallow, so its root commits are unknown." };
  if (!attested)
    return { ok: null, detail: "It was attested in a shallow clone, or before the first commit." };
  const roots = new Set(actual);
  const shared = attested.find((root) => roots.has(root));
  return shared
    ? { ok: true, detail: `The commit descends from the attested root, ${shortHash(shared)}.` }
    : { ok: false, detail: "The commit descends from no attested root: this is another repository." };
}

export interface JournalPoint extends Point {
  /** The folder that it was read from; null for the store. */
  archive: string | null;
  /** What has happened since, none of which the signature covers. Null unless `ok`. */
  unsigned: { records: number; removed_texts: number; cleaned_copies: number } | null;
}

export function journalPoint({ predicate }: Claims, copy: Copy | undefined): JournalPoint {
  const archive = copy?.archive ?? null;
  const point = (ok: boolean | null, detail: string) => ({ ok, detail, archive, unsigned: null });
  if (!copy)
    return point(null, "The Run is in neither the store nor an archive. slipway fetch may bring it.");
  const { status, problems } = integrityOf(copy);
  const journal = copy.history?.journal;
  if (status !== "intact" || !journal) return point(false, problems.join(" "));

  const { sequence, hash, sha256 } = predicate.journal;
  const { records } = journal;
  if (records.length < sequence)
    return point(
      false,
      `It has ${records.length} of the ${sequence} attested records: an older or a cut copy. slipway fetch may bring the rest.`,
    );
  if (records[sequence - 1]?.hash !== hash)
    return point(false, `Its record ${sequence} is not the attested one: this is another history.`);

  const unsigned = changesSince(journal, sequence);
  // A redaction changes the bytes and leaves the chain, which still binds every text that remains.
  if (unsigned.removed_texts === 0 && journalDigest(records.slice(0, sequence)) !== sha256)
    return point(false, `Its first ${plural(sequence, "record")} are not the attested bytes.`);
  return { ...point(true, `Its chain verifies, and record ${sequence} is the attested head.`), unsigned };
}

function changesSince({ records, removals }: Journal<RunEvent>, head: number) {
  const later = records.slice(head).flatMap(({ events }) => events);
  const removed = removals.filter(
    ({ sequence, namedBy }) => sequence <= head && namedBy && namedBy.sequence > head,
  );
  const chapters = later.flatMap((event) =>
    event.type === "texts_redacted" ? event.replaced_materials : [],
  );
  return {
    records: records.length - head,
    removed_texts: removed.length,
    cleaned_copies: removed.filter(({ isCleaned }) => isCleaned).length + chapters.length,
  };
}

/** The checks as of the attested head, which `journal` holds. */
export function recordedChecks(claims: Claims, { records }: Journal<RunEvent>): RecordedChecks {
  const { journal: head, run: attested } = claims.predicate;
  const { run } = foldPrefix(records.slice(0, head.sequence), attested.id);
  return run ? checkReport(run, treeOf(claims)) : { passes: false, rows: [] };
}

type RecordedChecks = Pick<CheckReport, "passes" | "rows">;

/** Where the journal is at hand, `recorded` must bear the statement out. */
export function checksPoint(claims: Claims, isSigned: boolean, recorded: RecordedChecks | undefined) {
  const { checks, passes_checks } = claims.predicate;
  const point = (ok: boolean | null, detail: string) => ({ ok, detail, rows: checks });
  if (!passes_checks) return point(false, "The Run did not pass its checks.");
  if (!isSigned)
    return point(null, "The statement says that they passed, but no allowed signer vouches for it.");
  if (!recorded) return point(true, "The signer states that the Run passed its checks on the attested tree.");
  return recorded.passes
    ? point(true, "The Run passed its checks on the attested tree, by the statement and by the journal.")
    : point(false, "The statement says that they passed, but the journal does not.");
}

export function policyPoint(
  { predicate }: Claims,
  required: RequiredCheck[],
  isSigned: boolean,
  recorded: RecordedChecks | undefined,
) {
  const rows = judgeChecks(required, predicate.checks);
  const point = (ok: boolean | null, detail: string) => ({ ok, detail, rows });
  const unmet = rows.filter(({ ok }) => !ok).map(({ name }) => name);
  if (rows.length === 0) return point(true, "No check is required.");
  if (unmet.length > 0) return point(false, `Required, and not satisfied: ${unmet.join(", ")}.`);
  if (!isSigned) return point(null, "The statement satisfies it, but no allowed signer vouches for that.");
  return recorded && judgeChecks(required, recorded.rows.map(checkOf)).some(({ ok }) => !ok)
    ? point(false, "The statement satisfies it, but the journal does not.")
    : point(true, "Each required check passed on the attested tree, with the base's command, in the root.");
}
