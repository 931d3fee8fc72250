// The part of a repair that is the same for every kind of journal: which records and texts can be kept.
import { join } from "node:path";
import { type Amendment, materialReplacements, type RemovedText } from "../protocol/removals.ts";
import { inBatches, type RepairEvent, redactionEvents } from "../protocol/repair-events.ts";
import { invalid } from "../store/failures.ts";
import { type HeldJournal, openJournal } from "../store/held.ts";
import type { Damage } from "../store/journal.ts";
import type { Head, StoredRecord } from "../store/record.ts";
import { NewerRecordError, textsOf } from "../store/record.ts";
import { salvage } from "../store/salvage.ts";
import { addressOf, type TextAddress } from "./journal-redaction.ts";

/** Another copy of a journal, which may supply what this one has lost. It need not be trusted. */
interface JournalCopy {
  /** A path or a ref. */
  name: string;
  bytes: Buffer;
}

export interface RepairOptions {
  /** Without it, nothing is written. */
  apply: boolean;
  findCopies(id: string): Promise<JournalCopy[]>;
}

export interface JournalRepair extends RecordCounts {
  damage: Damage;
  lostTexts: TextAddress[];
  /** The indexes of the copies that are of another journal, or went another way. */
  divergent: number[];
  /** The path at which the damaged bytes are kept; null if the journal was missing. */
  original: string | null;
}

/** Undefined if the journal is missing. */
export function readJournalFile(held: HeldJournal<unknown>): Buffer | undefined {
  if (held.disk.kind(held.paths.journal) === "missing") return undefined;
  using file = openJournal(held, "read");
  return file.read(0, file.size());
}

interface RecordCounts {
  kept: number;
  lost: number;
  /** How many of those kept came from a copy. */
  restored: number;
}

export interface RecoveredRecords<Event> extends RecordCounts {
  records: StoredRecord<Event>[];
  /** The events that removed texts, including those in records that are lost. */
  amendments: Event[];
  /** The indexes of the copies that are of another journal, or went another way. */
  divergent: number[];
  /** The last of `records` that come from a copy, and that no hash in this store covers. */
  unconfirmed: StoredRecord<Event>[];
}

/** `countUsable` says how many of the records that verify also make sense in that order. The rest are lost. */
export function recoverRecords<Event extends Amendment>(
  held: HeldJournal<Event>,
  bytes: Buffer,
  acknowledged: Head | undefined,
  copies: Buffer[],
  countUsable: (verified: StoredRecord<Event>[]) => number,
): RecoveredRecords<Event> {
  let salvaged: ReturnType<typeof salvage<Event>>;
  try {
    salvaged = salvage(bytes, acknowledged, copies, held.codec);
  } catch (error) {
    throw error instanceof NewerRecordError ? invalid(held, `a record ${error.message}`) : error;
  }
  const { records: verified, restored, known, amendments, divergent } = salvaged;
  const records = verified.slice(0, countUsable(verified));
  const kept = records.length;
  const wasReplaced =
    acknowledged !== undefined && records[acknowledged.sequence - 1]?.hash !== acknowledged.hash;
  // A record of our own, or the head that the projection names, confirms every record before it.
  const fromCopy = new Set(restored);
  const lastConfirmed = records.findLastIndex(
    ({ sequence, hash }) => !fromCopy.has(sequence) || hash === acknowledged?.hash,
  );
  return {
    records,
    amendments,
    divergent,
    unconfirmed: records.slice(lastConfirmed + 1),
    kept,
    lost: Math.max(known - kept, wasReplaced ? 1 : 0),
    restored: restored.filter((sequence) => sequence <= kept).length,
  };
}

/** They name each text that the kept records lack, repeat the redactions in lost records, and tell of the repair. */
export function repairEvents(
  {
    records,
    amendments,
    lost,
    restored,
  }: Pick<RecoveredRecords<Amendment>, "records" | "amendments" | "lost" | "restored">,
  {
    acknowledged,
    damage,
    original,
  }: { acknowledged: Head | undefined; damage: Damage; original: string | null },
): { events: RepairEvent[]; lostTexts: TextAddress[] } {
  const redactions = amendments.filter(({ type }) => type === "texts_redacted");
  const texts = unexplainedTexts(records, redactions);
  const replaced = materialReplacements(records.flatMap(({ events }) => events));
  const materials = [...materialReplacements(redactions)]
    .filter(([first, cleaned]) => replaced.get(first) !== cleaned)
    .map(([material_sha256, cleaned_sha256]) => ({ material_sha256, cleaned_sha256 }));
  const commitments = texts.lost.map(({ commitment }) => ({ commitment }));
  return {
    events: [
      ...redactionEvents(texts.redacted, materials, []),
      ...inBatches(commitments).map((removed_texts): RepairEvent => ({ type: "texts_lost", removed_texts })),
      {
        type: "journal_repaired",
        supersedes: acknowledged ?? null,
        line: damage.line,
        lost_records: lost,
        restored_records: restored,
        original,
      },
    ],
    lostTexts: texts.lost.map(({ address }) => address),
  };
}

/**
 * The texts that `kept` lacks, and that none of its events names as removed. Each was either `redacted`
 * by one of `redactions`, in a record that is lost, or is `lost` itself.
 */
function unexplainedTexts(
  kept: StoredRecord<Amendment & { type: string }>[],
  redactions: Amendment[],
): { redacted: RemovedText[]; lost: { commitment: string; address: TextAddress }[] } {
  const removalsIn = (events: Amendment[]) =>
    new Map(events.flatMap(({ removed_texts = [] }) => removed_texts).map((each) => [each.commitment, each]));
  const named = removalsIn(kept.flatMap(({ events }) => events));
  const removals = removalsIn(redactions);

  const texts: ReturnType<typeof unexplainedTexts> = { redacted: [], lost: [] };
  for (const record of kept.filter(({ missing }) => missing.length > 0)) {
    for (const place of textsOf(record).filter((each) => each.isRemoved && !named.has(each.commitment))) {
      const removal = removals.get(place.commitment);
      if (removal) texts.redacted.push(removal);
      else texts.lost.push({ commitment: place.commitment, address: addressOf(record, place) });
    }
  }
  return texts;
}

/** A name for the damaged bytes that no file has, and that no earlier repair used for a file since deleted. */
export function nameForOriginal({ disk, paths }: HeldJournal<unknown>, earlierRepairs: number): string {
  for (let number = earlierRepairs + 1; ; number++) {
    const name = `journal.damaged-${number}.jsonl`;
    if (disk.kind(join(paths.directory, name)) === "missing") return name;
  }
}
