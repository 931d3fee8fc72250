// Takes one verified Run from a remote into the store.
import { join } from "node:path";
import { ARRIVAL_FILE, markArrival, newArrival } from "../../engine/arrival.ts";
import { cleanedChapters, neededMaterials } from "../../engine/chapters.ts";
import { foldJournal } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import type { Disk } from "../../platform/disk.ts";
import { DIGEST_PATTERN } from "../../protocol/digest.ts";
import { escapeControls } from "../../protocol/text.ts";
import type { Archive } from "../../query/archives.ts";
import { type RunEvent, runEvent } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";
import { placeJournal } from "../../store/directory.ts";
import { during, notAdmitted, notKnownDurable } from "../../store/failures.ts";
import {
  encodeProjection,
  type HeldJournal,
  locate,
  openFolder,
  projectionOf,
  scanRun,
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
  type Records,
  redactionsIn,
  relate,
} from "../merge.ts";
import type { Parcel } from "./parcel.ts";

export interface Admission {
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

/** `archive` is the worktree's archive of that Run. */
export async function admit(
  repository: Repository,
  disk: Disk,
  parcel: Parcel,
  archive: Archive | undefined,
): Promise<Admission> {
  const { run, journal, materials, rootCommits, bytes } = parcel;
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
    const isPlaced = await placeJournal(locate(runs, run.id), { lines: [bytes], materials, beside });
    if (isPlaced) return { result: "new", run, records: count([], journal.records), redacted: false };
  }
  return repository.store.hold(run.id, "exclusive", (held) => update(held, parcel, repository.now()));
}

const wouldUndoRedaction = ({ folder }: Archive) =>
  refuse(
    "archive_conflict",
    `The remote's copy was not stored: it still has what ${escapeControls(folder)} has redacted. Redact it in the clone that pushed it, and push again.`,
  );

const count = (ours: Records, theirs: Records): Admission["records"] => ({
  common: commonRecords(ours, theirs),
  local: ours.length,
  remote: theirs.length,
});

function update(held: HeldJournal<RunEvent>, parcel: Parcel, at: string): Admission {
  const { records: ours, acknowledged } = requireIntact(scanRun(held));
  const theirs = parcel.journal.records;
  const merged = merge(ours, theirs, (events) => [...encodeAll(held, [{ at, events }], ours.at(-1))]);
  const records = merged ? verified(held, merged, theirs) : ours;
  const run = foldJournal(held.id, records);
  const redacted = redactionsIn(records.slice(ours.length)).length > 0;

  const { id, disk, paths } = held;
  const lacking = neededMaterials(run).flatMap((digest) => {
    const text = parcel.materials.get(digest);
    return text !== undefined && disk.kind(paths.material(digest)) === "missing"
      ? [[digest, text] as const]
      : [];
  });
  during("material_write", notAdmitted(paths.store), () => storeMaterials(disk, paths, id, new Map(lacking)));
  const beforeRename = () => {
    if (redacted) deleteOldTexts(held);
    if (merged) markArrival(held, parcel.rootCommits);
  };
  // A fetch that died after its rename has left run.json behind.
  if (merged || acknowledged < ours.length)
    replaceJournal(held, records, () => projectionOf(run), beforeRename);
  during("file_remove", notKnownDurable(held), () => deleteReplacedChapters(held, run));
  return { result: RESULTS[relate(ours, theirs)], run, records: count(ours, theirs), redacted };
}

/** Mostly `merged` is `theirs`, which has been verified already. */
const verified = ({ codec }: HeldJournal<RunEvent>, merged: Records, theirs: Records): Records =>
  haveSameBytes(merged, theirs) ? theirs : reloadJournal(merged, codec).records;

/** The secret is not known here, so every log and kept original that could hold it goes. */
function deleteOldTexts({ disk, paths }: HeldJournal<RunEvent>): void {
  const doomed = disk.list(paths.directory).filter((name) => /^(log\.jsonl|journal\..+\.jsonl$)/.test(name));
  for (const name of doomed) disk.remove(join(paths.directory, name));
}

/** On every fetch, so that one which died after its rename is finished by the next. */
function deleteReplacedChapters({ disk, paths }: HeldJournal<RunEvent>, run: Run): void {
  const needed = neededMaterials(run);
  const doomed = [...cleanedChapters(run).keys()]
    .filter((digest) => DIGEST_PATTERN.test(digest) && !needed.includes(digest))
    .map(paths.material)
    .filter((path) => disk.kind(path) !== "missing");
  for (const path of doomed) disk.remove(path);
  if (doomed.length > 0) disk.syncDirectory(paths.materials);
}
