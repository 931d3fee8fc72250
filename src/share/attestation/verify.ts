// Holds an attestation against a commit and this clone. Offline, and it writes nothing.
import type { Repository } from "../../engine/repository.ts";
import { foldPrefix } from "../../engine/scan-history.ts";
import { changesIn } from "../../git/checkpoint/content.ts";
import { rootCommits } from "../../git/objects.ts";
import { committedTree } from "../../git/tree.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import { plural } from "../../protocol/text.ts";
import { archiveOf } from "../../query/archives.ts";
import { checkSignature, type SignatureCheck } from "../../query/evidence/ssh.ts";
import { inspectArchive, inspectKnownRun } from "../../query/known-runs.ts";
import { type CheckReport, checkReport } from "../../reports/checks.ts";
import { integrityOf } from "../../reports/integrity.ts";
import { shortHash } from "../../reports/words.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Journal } from "../../store/journal.ts";
import { relate } from "../merge.ts";
import {
  allowedSigners,
  forkPoint,
  judgeChecks,
  type PolicyNotice,
  policyNotices,
  type RequiredCheck,
  readPolicy,
  requireCommit,
  type VerifyOptions,
} from "./policy.ts";
import { type Claims, checkOf, journalDigest, type ParsedAttestation } from "./statement.ts";

export type Verification = Awaited<ReturnType<typeof verifyAttestation>>;

export async function verifyAttestation(
  repository: Repository,
  { claims, message, signatures }: ParsedAttestation,
  options: VerifyOptions,
) {
  const { workspace } = repository;
  const root = workspace.worktree_root;
  const { id, state } = claims.predicate.run;
  const commit = await requireCommit(root, options.commit);
  const base = options.base === undefined ? null : await requireCommit(root, options.base);
  const policy = base === null ? undefined : await readPolicy(root, base, options.require);
  const signers = allowedSigners(options, policy);

  const [checked, tree, roots, copy, notices] = await Promise.all([
    Promise.all(signatures.map((signature) => checkSignature(message, signature, signers))),
    committedTree(workspace, commit),
    rootCommits(root, commit),
    findCopy(repository, id, claims.predicate.journal.sequence),
    base && policy
      ? forkPoint(root, base, commit).then(async (from) =>
          policyNotices(root, policy, commit, await changesIn(root, from, commit)),
        )
      : [NO_BASE],
  ]);
  const signature = signaturePoint(checked);
  const journal = journalPoint(claims, copy);
  const recorded =
    journal.ok && copy?.history?.journal ? recordedChecks(claims, copy.history.journal) : undefined;
  // A redaction may have reworded a command, which the statement still has as it ran.
  const verbatim = journal.unsigned?.removed_texts === 0 ? recorded : undefined;
  const points = {
    signature,
    tree: treePoint(claims, tree),
    repository: repositoryPoint(claims, roots),
    journal,
    checks: checksPoint(claims, signature.ok, recorded),
    ...(policy && { policy: policyPoint(claims, policy.required, signature.ok, verbatim) }),
  };
  const verified = Object.values(points).every(({ ok }) => ok !== false);
  return { verified, run_id: id, run_state: state, commit, base, points, notices };
}

const NO_BASE: PolicyNotice = {
  code: "nothing_required",
  message: "Without --base no check is required, so any command that passed will do.",
  paths: [],
};

/** A copy that was fetched before the Run reached `sequence` gives way to an archive that continues it. */
async function findCopy(
  repository: Repository,
  id: string,
  sequence: number,
): Promise<KnownCopy | undefined> {
  const copy = await knownCopy(repository, id);
  const records = copy?.damage ? undefined : copy?.history?.journal?.records;
  if (!records || records.length >= sequence) return copy;
  const archive = archiveOf(repository.workspace.worktree_root, id, records);
  const isContinued = archive && relate(records, archive.history?.journal?.records ?? []) === "behind";
  return isContinued ? inspectArchive(repository, archive) : copy;
}

async function knownCopy(repository: Repository, id: string): Promise<KnownCopy | undefined> {
  try {
    const copy = await inspectKnownRun(repository, id);
    // Another Run may have this ID as its slug, or as the start of its own.
    return copy.id === id ? copy : undefined;
  } catch (error) {
    if (error instanceof SlipwayError && error.code === "run_not_found") return undefined;
    throw error;
  }
}

/** One aspect of a verification, judged apart from the others. */
export interface Point {
  /** Null: it could not be checked here. */
  ok: boolean | null;
  /** Whole sentences. */
  detail: string;
}

/** The Run as this clone has it. */
type KnownCopy = Awaited<ReturnType<typeof inspectKnownRun>>;

const attestedTree = ({ subject, predicate }: Claims): Tree => ({
  id: subject[0].digest.gitTree,
  nested: predicate.nested_edits,
});

/** One accepted signature is enough. */
function signaturePoint(checks: SignatureCheck[]) {
  const { signer, key, problem } = checks.find((each) => each.signer !== null) ??
    checks[0] ?? { signer: null, key: null, problem: "The statement is not signed." };
  return { ok: signer !== null, detail: problem ?? `Signed by ${signer}, with the key ${key}.`, signer, key };
}

function treePoint(claims: Claims, actual: string) {
  const { id, nested } = attestedTree(claims);
  const point = (ok: boolean, detail: string) => ({ ok, detail, attested: id, actual });
  if (id !== actual) return point(false, `The commit has tree ${shortHash(actual)}, not ${shortHash(id)}.`);
  return nested === null
    ? point(true, `The commit has the attested tree, ${shortHash(id)}.`)
    : point(false, "The worktree also had edits in a submodule or nested repository, which no commit holds.");
}

/** One root in common is enough: merging an unrelated history adds roots, and squashing it drops them. */
function repositoryPoint({ predicate }: Claims, actual: string[] | null): Point {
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

function journalPoint({ predicate }: Claims, copy: KnownCopy | undefined): JournalPoint {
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
function recordedChecks(claims: Claims, { records }: Journal<RunEvent>): RecordedChecks {
  const { journal: head, run: attested } = claims.predicate;
  const { run } = foldPrefix(records.slice(0, head.sequence), attested.id);
  return run ? checkReport(run, attestedTree(claims)) : { passes: false, rows: [] };
}

type RecordedChecks = Pick<CheckReport, "passes" | "rows">;

/** If this clone has the journal, `recorded` must agree with the statement. */
function checksPoint(claims: Claims, isSigned: boolean, recorded: RecordedChecks | undefined) {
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

function policyPoint(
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
