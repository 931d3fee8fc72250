// Replaces a damaged journal with all of it that verifies, and a record of what was lost.
import { join } from "node:path";
import { markArrival } from "../engine/arrival.ts";
import type { Repository } from "../engine/repository.ts";
import { foldPrefix, historyFromGo, historyFromScan } from "../engine/scan-history.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { listRuns } from "../protocol/next.ts";
import type { RunEvent } from "../run/events.ts";
import { replay } from "../run/evolve.ts";
import type { Run } from "../run/run.ts";
import { journalInvalid } from "../store/failures.ts";
import {
  acknowledgedHead,
  type HeldJournal,
  isGoJournal,
  openJournal,
  projectionOf,
  readProjection,
} from "../store/held.ts";
import { bytesOf, type Damage, reloadJournal, scanJournal } from "../store/journal.ts";
import { type Head, NewerRecordError, type StoredRecord } from "../store/record.ts";
import { encodeAll, keepOriginal, replaceJournal } from "../store/replace.ts";
import { salvage } from "../store/salvage.ts";
import type { TextAddress } from "./journal-redaction.ts";
import { GO_ORIGINAL, migratedAt } from "./migrate.ts";
import { accountForTexts, stopAfterRepair } from "./repair-plan.ts";
import { settleRun } from "./settle.ts";

const { failure } = refusalsOf<"run_unrepairable">();

export interface RepairOptions {
  /** Without it, nothing is written. */
  apply: boolean;
  /** Other copies of the journal, which may supply what this one has lost. They need not be trusted. */
  copies: Buffer[];
}

export interface Repair {
  damage: Damage;
  kept: number;
  lost: number;
  /** How many of those kept came from a copy. */
  restored: number;
  lostTexts: TextAddress[];
  /** The indexes of the copies that are of another Run, or went another way. */
  divergent: number[];
  wasGoRun: boolean;
  /** A copy supplied commands or paths that nothing here vouches for, so the Run counts as fetched. */
  needsTakeOver: boolean;
  /** The path at which the damaged bytes are kept; null if the journal was missing. */
  original: string | null;
}

/** `run` is the Run as it is, or would be, afterwards. Without `repair`, its journal was intact. */
export interface RepairResult {
  run: Run;
  repair?: Repair;
}

export async function repairRun(
  repository: Repository,
  id: string,
  options: RepairOptions,
): Promise<RepairResult> {
  const result = await repository.store.hold(id, options.apply ? "exclusive" : "shared", (held) =>
    repairHeld(held, options, repository.now()),
  );
  if (options.apply && !result.repair) await settleRun(repository, id);
  return result;
}

/** What can be kept of a damaged journal. */
interface Remains
  extends Pick<Repair, "damage" | "kept" | "lost" | "restored" | "divergent" | "wasGoRun" | "needsTakeOver"> {
  records: StoredRecord<RunEvent>[];
  amendments: RunEvent[];
}

function repairHeld(held: HeldJournal<RunEvent>, { apply, copies }: RepairOptions, at: string): RepairResult {
  const { id, codec, paths } = held;
  const bytes = readWhole(held);
  const acknowledged = acknowledgedHead(readProjection(held));
  const remains =
    bytes && isGoJournal(bytesOf(bytes))
      ? remainsOfGo(held, bytes, at)
      : remainsOf(held, bytes, acknowledged, copies);
  if ("run" in remains) return remains;

  const { records, amendments, ...found } = remains;
  if (records.length === 0) {
    const message = `Nothing of Run ${id} can be saved: ${found.damage.message}, and its first record does not verify. If you have another copy of its journal, give it with --from. To delete the Run: slipway prune ${id}`;
    throw failure("run_unrepairable", message, listRuns);
  }
  const original = bytes ? (found.wasGoRun ? GO_ORIGINAL : unusedOriginal(held, records)) : null;
  const texts = accountForTexts(records, amendments);
  const events: RunEvent[] = [
    ...texts.events,
    {
      type: "journal_repaired",
      supersedes: acknowledged ?? null,
      line: found.damage.line,
      lost_records: found.lost,
      restored_records: found.restored,
      original,
    },
    ...stopAfterRepair(replay(records)),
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
        if (found.needsTakeOver) markArrival(held, null);
      },
    );
  return {
    run,
    repair: { ...found, lostTexts: texts.lost, original: original && join(paths.directory, original) },
  };
}

function readWhole(held: HeldJournal<RunEvent>): Buffer | undefined {
  if (held.disk.kind(held.paths.journal) === "missing") return undefined;
  using file = openJournal(held, "read");
  return file.read(0, file.size());
}

function remainsOf(
  { id, codec }: HeldJournal<RunEvent>,
  bytes: Buffer = Buffer.alloc(0),
  acknowledged: Head | undefined,
  copies: Buffer[],
): Remains | { run: Run } {
  const { history, damage } = historyFromScan(scanJournal(bytesOf(bytes), codec, acknowledged), id);
  if (!damage) return history;
  if (damage.isNewer) throw journalInvalid(id, damage.message, damage);
  try {
    const {
      records: verified,
      restored,
      known,
      amendments,
      divergent,
    } = salvage(bytes, acknowledged, copies, codec);
    const records = verified.slice(0, foldPrefix(verified, id).count);
    const kept = records.length;
    const wasReplaced =
      acknowledged !== undefined && records[acknowledged.sequence - 1]?.hash !== acknowledged.hash;
    const lost = Math.max(known - kept, wasReplaced ? 1 : 0);
    const borrowed = restored.filter((sequence) => sequence <= kept).length;
    const needsTakeOver = restsOnCopy(records, new Set(restored), acknowledged);
    return {
      damage,
      records,
      amendments,
      kept,
      lost,
      restored: borrowed,
      divergent,
      wasGoRun: false,
      needsTakeOver,
    };
  } catch (error) {
    throw error instanceof NewerRecordError ? journalInvalid(id, `a record ${error.message}`) : error;
  }
}

/** The events that make slipway run a command, or use a path or socket that they name. */
const EMPOWERING = [
  "settings_pinned",
  "checks_allowed",
  "run_relocated",
  "generation_started",
  "usage_observed",
];

/** A record of our own, or the head in run.json, vouches for all that its hash covers. */
function restsOnCopy(
  records: StoredRecord<RunEvent>[],
  restored: Set<number>,
  acknowledged: Head | undefined,
): boolean {
  const vouched = records.findLastIndex(
    ({ sequence, hash }) => !restored.has(sequence) || hash === acknowledged?.hash,
  );
  return records
    .slice(vouched + 1)
    .some(({ events }) => events.some(({ type }) => EMPOWERING.includes(type)));
}

/** We write no journal in the Go tool's format, so what is kept of one is migrated. */
function remainsOfGo(held: HeldJournal<RunEvent>, bytes: Buffer, at: string): Remains | { run: Run } {
  const { history, damage } = historyFromGo(bytesOf(bytes), held.id);
  if (!damage) return history;
  const records = history ? [...encodeAll(held, [...history.records, migratedAt(at)])] : [];
  const isRecord = bytes
    .toString("latin1")
    .split("\n")
    .map((line) => line.trim() !== "");
  const count = (from: number, to?: number) => isRecord.slice(from, to).filter(Boolean).length;
  const [kept, lost] = [count(0, damage.line - 1), count(damage.line - 1)];
  return {
    damage,
    records,
    amendments: [],
    kept,
    lost,
    restored: 0,
    divergent: [],
    wasGoRun: true,
    needsTakeOver: false,
  };
}

/** The first number that is neither a file's nor that of an earlier repair, whose file may have been deleted. */
function unusedOriginal({ disk, paths }: HeldJournal<RunEvent>, records: StoredRecord<RunEvent>[]): string {
  let number = records.filter(({ events }) => events.some(({ type }) => type === "journal_repaired")).length;
  const name = () => `journal.damaged-${number}.jsonl`;
  do number++;
  while (disk.kind(join(paths.directory, name())) !== "missing");
  return name();
}
