// Brings every Run of a remote into the store, and its evidence into refs. One that is refused holds up no other.

import { join } from "node:path";
import { ARRIVAL_FILE, markArrival, newArrival } from "../../engine/arrival.ts";
import { cleanedChapters, neededMaterials } from "../../engine/chapters.ts";
import { foldJournal } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import type { Disk } from "../../platform/disk.ts";
import { together } from "../../platform/process.ts";
import { DIGEST_PATTERN } from "../../protocol/digest.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import { escapeControls } from "../../protocol/text.ts";
import type { RunState } from "../../protocol/vocabulary.ts";
import { type Archive, archivesByRun } from "../../query/archives.ts";
import { EVIDENCE_REFS } from "../../query/evidence/refs.ts";
import { type RunEvent, runEvent } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";
import { placeJournal } from "../../store/directory.ts";
import { during, notKnownDurable, writeFailure } from "../../store/failures.ts";
import {
  encodeProjection,
  type HeldJournal,
  locate,
  openAndScan,
  openFolder,
  projectionOf,
} from "../../store/held.ts";
import { reloadJournal, requireIntact } from "../../store/journal.ts";
import { RUNS } from "../../store/kind.ts";
import { storeMaterials } from "../../store/materials.ts";
import { encodeAll, replaceJournal } from "../../store/replace.ts";
import { refuse } from "../errors.ts";
import {
  commonRecords,
  hasFurtherRedaction,
  haveSameBytes,
  merge,
  redactionsIn,
  relate,
  type StoredRecords,
} from "../merge.ts";
import { evidenceFetchedSince, evidenceMirrors, type FetchedEvidence } from "./fetch-evidence.ts";
import { ALL_REFS, mirroredRuns, transferFailed, updateMirrors } from "./refs.ts";
import { type RemoteCopy, readRefFiles, verifyRemoteCopy } from "./run-commit.ts";

export interface FetchedRun extends Omit<FetchResult, "run"> {
  id: string;
  slug: string;
  state: RunState;
  /** The local ref that holds the remote's copy. */
  ref: string;
}

export interface FetchReport {
  runs: FetchedRun[];
  refused: { id: string; code: string; detail: string }[];
  evidence: FetchedEvidence;
}

/** `progress` is told, in a few words, what is being done now. */
export async function fetchRuns(
  repository: Repository,
  remote: string,
  progress: (doing: string) => void,
): Promise<FetchReport> {
  const root = repository.workspace.worktree_root;
  const before = await evidenceMirrors(root, remote);
  const patterns = [...ALL_REFS, `${EVIDENCE_REFS}*`];
  await updateMirrors(repository.workspace, remote, patterns).catch(transferFailed(`fetch from ${remote}`));

  // The store is compared with every ref, changed or not, which is how a retry finishes an earlier fetch.
  const [refs, evidence] = await together([
    mirroredRuns(root, remote),
    evidenceFetchedSince(root, remote, before),
  ]);
  const { disk } = repository;
  const absent = new Set(refs.map(({ runId }) => runId).filter((id) => !repository.store.has(id)));
  const archives = archivesByRun(root, (id) => absent.has(id));
  const report: FetchReport = { runs: [], refused: [], evidence };
  const archived = (id: string) => archives.get(id)?.history?.journal?.records ?? [];
  for await (const [{ runId: id, name: ref }, files] of readRefFiles(root, refs, archived)) {
    progress(`Verifying Run ${report.runs.length + report.refused.length + 1} of ${refs.length}`);
    const copy = verifyRemoteCopy(id, files, archived(id));
    if (typeof copy === "string") {
      const detail = `The copy on ${remote} was not stored: ${copy}.`;
      report.refused.push({ id, code: "remote_copy_invalid", detail });
      continue;
    }
    try {
      const { run, ...result } = await storeCopy(repository, disk, copy, archives.get(id));
      report.runs.push({ id, slug: run.slug, state: run.state, ref, ...result });
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      report.refused.push({ id, code: error.code, detail: error.message });
    }
  }
  return report;
}

interface FetchResult {
  /** `ahead` is said of this clone's journal, or of its archive if the store has none. */
  result: "new" | "updated" | "unchanged" | "ahead" | "diverged";
  /** As this clone now has it. */
  run: Run;
  /** How many records the two journals shared, and how many each had, before any change. */
  records: { common: number; local: number; remote: number };
  /** Whether a redaction that was made elsewhere has now been applied here. */
  redacted: boolean;
}

const RESULTS = { same: "unchanged", behind: "updated", ahead: "ahead", diverged: "diverged" } as const;

/** Takes one verified Run into the store. `archive` is the worktree's archive of that Run. */
async function storeCopy(
  repository: Repository,
  disk: Disk,
  copy: RemoteCopy,
  archive: Archive | undefined,
): Promise<FetchResult> {
  const { run, journal, materials, rootCommits } = copy;
  if (!repository.store.has(run.id)) {
    // In the store, an older copy would hide the archive, and bring back whatever that has redacted.
    const archived = archive?.damage ? undefined : archive?.history;
    if (archived?.journal && relate(archived.journal.records, journal.records) === "ahead")
      return {
        result: "ahead",
        run: archived.run,
        records: count(archived.journal.records, journal.records),
        redacted: false,
      };
    if (archive && hasFurtherRedaction(archive, journal.records)) throw wouldUndoRedaction(archive);
    const projection = encodeProjection({ kind: RUNS, id: run.id }, journal.head, projectionOf(run));
    // Placed together, so that the Run is never seen without the file that marks it as foreign.
    const beside = { [RUNS.files.projection]: projection, [ARRIVAL_FILE]: newArrival(rootCommits) };
    const runs = openFolder(disk, repository.workspace.git_common_dir, runEvent, RUNS);
    const isPlaced = await placeJournal(locate(runs, run.id), {
      lines: journal.records.map(({ line }) => line),
      materials,
      beside,
    });
    if (isPlaced) return { result: "new", run, records: count([], journal.records), redacted: false };
  }
  return repository.store.hold(run.id, "exclusive", (held) => update(held, copy, repository.now()));
}

const wouldUndoRedaction = ({ folder }: Archive) =>
  refuse(
    "archive_conflict",
    `The remote's copy was not stored: it still has what ${escapeControls(folder)} has redacted. Redact it in the clone that pushed it, and push again.`,
  );

const count = (ours: StoredRecords, theirs: StoredRecords): FetchResult["records"] => ({
  common: commonRecords(ours, theirs),
  local: ours.length,
  remote: theirs.length,
});

function update(held: HeldJournal<RunEvent>, copy: RemoteCopy, at: string): FetchResult {
  const theirs = copy.journal.records;
  const { records: ours, acknowledged } = requireIntact(openAndScan(held, theirs));
  const merged = merge(ours, theirs, (events) => [...encodeAll(held, [{ at, events }], ours.at(-1))]);
  const records = merged ? verified(held, merged, theirs) : ours;
  const run = foldJournal(held.id, records);
  const redacted = redactionsIn(records.slice(ours.length)).length > 0;

  const { id, disk, paths } = held;
  const lacking = neededMaterials(run).flatMap((digest) => {
    const text = copy.materials.get(digest);
    return text !== undefined && disk.kind(paths.material(digest)) === "missing"
      ? [[digest, text] as const]
      : [];
  });
  during("material_write", writeFailure(paths.store), () =>
    storeMaterials(disk, paths, id, new Map(lacking)),
  );
  const beforeRename = () => {
    if (redacted) deleteOldTexts(held);
    if (merged) markArrival(held, copy.rootCommits);
  };
  // A fetch that died after its rename has left run.json behind.
  if (merged || acknowledged < ours.length)
    replaceJournal(held, records, () => projectionOf(run), beforeRename);
  during("file_remove", notKnownDurable(held), () => deleteReplacedChapters(held, run));
  return { result: RESULTS[relate(ours, theirs)], run, records: count(ours, theirs), redacted };
}

/** Usually `merged` equals `theirs`, which needs no second verification. */
const verified = (
  { codec }: HeldJournal<RunEvent>,
  merged: StoredRecords,
  theirs: StoredRecords,
): StoredRecords => (haveSameBytes(merged, theirs) ? theirs : reloadJournal(merged, codec).records);

/** A redaction made elsewhere does not tell us the secret, so this deletes every log and kept original that could hold it. */
function deleteOldTexts({ disk, paths }: HeldJournal<RunEvent>): void {
  const obsolete = disk
    .list(paths.directory)
    .filter((name) => /^(log\.jsonl|journal\..+\.jsonl$)/.test(name));
  for (const name of obsolete) disk.remove(join(paths.directory, name));
}

/** On every fetch, so that one which died after its rename is finished by the next. */
function deleteReplacedChapters({ disk, paths }: HeldJournal<RunEvent>, run: Run): void {
  const needed = neededMaterials(run);
  const obsolete = [...cleanedChapters(run).keys()]
    .filter((digest) => DIGEST_PATTERN.test(digest) && !needed.includes(digest))
    .map(paths.material)
    .filter((path) => disk.kind(path) !== "missing");
  for (const path of obsolete) disk.remove(path);
  if (obsolete.length > 0) disk.syncDirectory(paths.materials);
}
