// Replaces a Run's damaged journal with all of it that verifies, and a record of what was lost.
import { join } from "node:path";
import { markArrival } from "../engine/arrival.ts";
import { chapterProblems } from "../engine/chapters.ts";
import type { Repository } from "../engine/repository.ts";
import { foldPrefix, type History, historyFromGo, historyFromScan } from "../engine/scan-history.ts";
import { DAMAGED, selectRun } from "../engine/select.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { listRuns } from "../protocol/next.ts";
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
import { encodeAll, keepOriginal, replaceJournal } from "../store/replace.ts";
import {
  type JournalRepair,
  nameForOriginal,
  type RecoveredRecords,
  type RepairOptions,
  readJournalFile,
  recoverRecords,
  repairEvents,
} from "./journal-repair.ts";
import { type RunLocation, runLocator } from "./location.ts";
import { acknowledgeJournal, GO_ORIGINAL, migratedAt } from "./migrate.ts";

const { failure } = refusalsOf<"run_unrepairable">();

export interface Repair extends JournalRepair {
  wasGoRun: boolean;
  /** A copy supplied commands or paths that nothing here confirms, so the Run counts as fetched. */
  needsTakeOver: boolean;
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
    : recoverRecords(held, bytes, acknowledged, copies, (verified) => foldPrefix(verified, id).count);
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
  const account = repairEvents({ records, amendments, ...found }, { acknowledged, damage, original });
  const events: RunEvent[] = [
    ...account.events,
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
      lostTexts: account.lostTexts,
      original: original && join(paths.directory, original),
    },
  };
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
