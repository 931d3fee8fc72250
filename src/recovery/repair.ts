// Replaces a Run's damaged journal with all of it that verifies, and a record of what was lost.
import { join } from "node:path";
import { markArrival } from "../engine/arrival.ts";
import { chapterProblems } from "../engine/chapters.ts";
import type { Repository } from "../engine/repository.ts";
import { foldPrefix, type History, historyFromGo, historyFromScan } from "../engine/scan-history.ts";
import { DAMAGED, selectRun } from "../engine/select.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { listRuns } from "../protocol/next.ts";
import { materialReplacements } from "../protocol/removals.ts";
import { inBatches, redactionEvents } from "../protocol/repair-events.ts";
import { decideStop } from "../run/decide/stop.ts";
import { hasTrait } from "../run/events/traits.ts";
import type { RunEvent } from "../run/events.ts";
import { replay } from "../run/evolve.ts";
import type { Run } from "../run/run.ts";
import { journalInvalid } from "../store/failures.ts";
import {
  acknowledgedHead,
  type HeldJournal,
  isGoJournal,
  projectionOf,
  readProjection,
} from "../store/held.ts";
import { bytesOf, type Damage, reloadJournal, scanJournal } from "../store/journal.ts";
import { type Head, NewerRecordError, type StoredRecord } from "../store/record.ts";
import { encodeAll, keepOriginal, replaceJournal } from "../store/replace.ts";
import type { TextAddress } from "./journal-redaction.ts";
import {
  nameForOriginal,
  type RecordCounts,
  type RecoveredRecords,
  readJournalFile,
  recoverRecords,
  unexplainedTexts,
} from "./journal-repair.ts";
import { type RunLocation, runLocator } from "./location.ts";
import { acknowledgeJournal, GO_ORIGINAL, migratedAt } from "./migrate.ts";

const { failure } = refusalsOf<"run_unrepairable">();

/** Another copy of a journal, which may supply what this one has lost. It need not be trusted. */
interface JournalCopy {
  /** A path or a ref. */
  name: string;
  bytes: Buffer;
}

interface RepairOptions {
  /** Without it, nothing is written. */
  apply: boolean;
  findCopies(runId: string): Promise<JournalCopy[]>;
}

export interface Repair extends RecordCounts {
  damage: Damage;
  lostTexts: TextAddress[];
  /** The indexes of the copies that are of another Run, or went another way. */
  divergent: number[];
  wasGoRun: boolean;
  /** A copy supplied commands or paths that nothing here confirms, so the Run counts as fetched. */
  needsTakeOver: boolean;
  /** The path at which the damaged bytes are kept; null if the journal was missing. */
  original: string | null;
}

export interface RepairResult {
  /** As it is, or would be, afterwards. */
  run: Run;
  /** Undefined if the journal was intact. */
  repair?: Repair;
  /** The names of the copies that were found. */
  copies: string[];
  /** What is wrong with the chapters of the Run's Issue, which a repair does not mend. */
  chapters: string[];
  location: RunLocation;
}

export async function repairRun(
  repository: Repository,
  reference: string | undefined,
  { apply, findCopies }: RepairOptions,
): Promise<RepairResult> {
  const id = await selectRun(repository, reference, DAMAGED);
  const copies = await findCopies(id);
  const { run, repair } = await repository.store.hold(id, apply ? "exclusive" : "shared", (held) =>
    repairHeld(
      held,
      copies.map(({ bytes }) => bytes),
      apply,
      repository.now(),
    ),
  );
  if (apply && !repair) await acknowledgeJournal(repository, id);
  return {
    run,
    repair,
    copies: copies.map(({ name }) => name),
    chapters: chapterProblems(repository, run),
    location: await runLocator(repository)(run),
  };
}

function repairHeld(
  held: HeldJournal<RunEvent>,
  copies: Buffer[],
  apply: boolean,
  at: string,
): { run: Run; repair?: Repair } {
  const { id, codec, paths } = held;
  const file = readJournalFile(held);
  const bytes = file ?? Buffer.alloc(0);
  const acknowledged = acknowledgedHead(readProjection(held));
  const wasGoRun = isGoJournal(bytesOf(bytes));
  const { history, damage } = wasGoRun
    ? historyFromGo(bytesOf(bytes), id)
    : historyFromScan(scanJournal(bytesOf(bytes), codec, acknowledged), id);
  if (!damage) return { run: history.run };
  if (damage.isNewer) throw journalInvalid(id, damage.message, damage);

  const { records, amendments, unconfirmed, ...found } = wasGoRun
    ? recoverGoRecords(held, bytes, history, damage, at)
    : recoverRunRecords(held, bytes, acknowledged, copies);
  if (records.length === 0) {
    const message = `Nothing of Run ${id} can be saved: ${damage.message}, and its first record does not verify. If you have another copy of its journal, give it with --from. To delete the Run: slipway prune ${id}`;
    throw failure("run_unrepairable", message, listRuns);
  }
  const needsTakeOver = unconfirmed.some(({ events }) =>
    events.some(({ type }) => hasTrait(type, "needs_trust")),
  );
  const before = replay(records);
  const earlierRepairs = before.amendments.filter(({ event }) => event.type === "journal_repaired").length;
  const original = file ? (wasGoRun ? GO_ORIGINAL : nameForOriginal(held, earlierRepairs)) : null;
  const texts = accountForTexts(records, amendments);
  const events: RunEvent[] = [
    ...texts.events,
    {
      type: "journal_repaired",
      supersedes: acknowledged ?? null,
      line: damage.line,
      lost_records: found.lost,
      restored_records: found.restored,
      original,
    },
    // What the agent was doing may rest on records that are lost, so it must start again from a resume.
    ...(before.state === "ended" ? [] : decideStop(before)),
  ];
  const lines = [...records, ...encodeAll(held, [{ at, events }], records.at(-1))];
  const run = replay(reloadJournal(lines, codec, acknowledged).records);

  if (apply)
    replaceJournal(
      held,
      lines,
      () => projectionOf(run),
      () => {
        if (original) keepOriginal(held, original);
        if (needsTakeOver) markArrival(held, null);
      },
    );
  return {
    run,
    repair: {
      ...found,
      damage,
      wasGoRun,
      needsTakeOver,
      lostTexts: texts.lost,
      original: original && join(paths.directory, original),
    },
  };
}

function recoverRunRecords(
  held: HeldJournal<RunEvent>,
  bytes: Buffer,
  acknowledged: Head | undefined,
  copies: Buffer[],
): RecoveredRecords<RunEvent> {
  try {
    return recoverRecords(held, bytes, acknowledged, copies, (records) => foldPrefix(records, held.id).count);
  } catch (error) {
    throw error instanceof NewerRecordError ? journalInvalid(held.id, `a record ${error.message}`) : error;
  }
}

/** We write no journal in the Go tool's format, so the records before the damage are migrated. */
function recoverGoRecords(
  held: HeldJournal<RunEvent>,
  bytes: Buffer,
  history: History | undefined,
  damage: Damage,
  at: string,
): RecoveredRecords<RunEvent> {
  const lines = bytes.toString("latin1").split("\n");
  const count = (from: number, to?: number) =>
    lines.slice(from, to).filter((line) => line.trim() !== "").length;
  return {
    records: history ? [...encodeAll(held, [...history.records, migratedAt(at)])] : [],
    amendments: [],
    divergent: [],
    unconfirmed: [],
    kept: count(0, damage.line - 1),
    lost: count(damage.line - 1),
    restored: 0,
  };
}

/** The events that name each text which `kept` lacks, and that repeat the redactions in lost records. */
function accountForTexts(
  kept: StoredRecord<RunEvent>[],
  amendments: RunEvent[],
): { events: RunEvent[]; lost: TextAddress[] } {
  const redactions = amendments.filter(({ type }) => type === "texts_redacted");
  const { redacted, lost } = unexplainedTexts(kept, redactions);
  const replaced = materialReplacements(kept.flatMap(({ events }) => events));
  const materials = [...materialReplacements(redactions)]
    .filter(([original, cleaned]) => replaced.get(original) !== cleaned)
    .map(([material_sha256, cleaned_sha256]) => ({ material_sha256, cleaned_sha256 }));
  const commitments = lost.map(({ commitment }) => ({ commitment }));
  return {
    events: [
      ...redactionEvents(redacted, materials, []),
      ...inBatches(commitments).map((removed_texts): RunEvent => ({ type: "texts_lost", removed_texts })),
    ],
    lost: lost.map(({ address }) => address),
  };
}
