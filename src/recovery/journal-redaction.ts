// The part of a redaction that is the same for every kind of journal: which texts and files hold a secret,
// and what replaces them. The caller says what its own events derive from their texts.

import { join } from "node:path";
import type { Disk } from "../platform/disk.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import { type Amendment, REMOVED_TEXT, type RemovedText } from "../protocol/removals.ts";
import { type Cut, type KnownSecret, MAX_SECRET } from "../secrets/known-secret.ts";
import { filesUnder } from "../store/directory.ts";
import type { HeldJournal } from "../store/held.ts";
import { type Frame, splitLine } from "../store/line.ts";
import {
  type JournalRecord,
  type StoredRecord,
  type TextPlace,
  textsOf,
  withoutTexts,
} from "../store/record.ts";
import { encodeAll } from "../store/replace.ts";
import type { Store } from "../store/store.ts";

type TypedEvent = Amendment & { type: string };

/** Where a text is in a journal, in terms that a person can look up. */
export interface TextAddress {
  line: number;
  event: string;
  /** Such as `outcome.summary`. */
  field: string;
}

export const addressOf = ({ sequence, events }: StoredRecord<TypedEvent>, place: TextPlace): TextAddress => ({
  line: sequence,
  event: events[place.event]?.type ?? "",
  field: place.path.join("."),
});

const MAX_SHOWN = 12;

/** Joins the first few items, and counts the rest. */
export function joinFirst(items: (string | number)[], separator: string): string {
  const more = items.length - MAX_SHOWN;
  return [...items.slice(0, MAX_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])].join(separator);
}

export const listAddresses = (addresses: TextAddress[]): string =>
  joinFirst(
    addresses.map(({ line, event, field }) => `line ${line}: ${event} ${field}`),
    "\n",
  );

export interface TextToRemove {
  address: TextAddress;
  removal: RemovedText;
  /** It does not hold the secret itself, but could give it away. */
  isDerived: boolean;
}

/** What a redaction finds in a journal's directory. */
export interface JournalRemovals {
  texts: TextToRemove[];
  /** Deleted whole. By their paths in the directory. */
  files: string[];
  /** The lines whose sealed part holds the secret. */
  sealedLines: number[];
  /** The damaged journals that repairs kept, and that stay. */
  originals: string[];
}

/** A place where the secret may remain. */
export interface OutOfReach {
  place:
    | "sealed_fields"
    | "other_runs"
    | "rest_of_store"
    | "checkpoints"
    | "damaged_originals"
    | "digests"
    | "worktree"
    | "transcripts"
    | "copies";
  detail: string;
}

export const placesThatApply = (
  places: [OutOfReach["place"], applies: boolean, detail: string][],
): OutOfReach[] => places.flatMap(([place, applies, detail]) => (applies ? [{ place, detail }] : []));

/** What only the kind of journal knows about its texts. */
export interface TextRules<Event> {
  /** Whether the text is the end of a longer one, so that it may start in the middle of the secret. */
  isTail(event: Event, place: TextPlace): boolean;
  /**
   * Called once for each event, in order, with the fields that hold the secret. Returns a test for the
   * event's texts that were computed from the secret, such as a digest. Those go without a cleaned copy.
   */
  derivedIn(event: Event, holders: string[]): (place: TextPlace, hasEarlierRemovals: boolean) => boolean;
}

export function planTexts<Event extends TypedEvent>(
  records: StoredRecord<Event>[],
  secret: KnownSecret,
  rules: TextRules<Event>,
): TextToRemove[] {
  const texts: TextToRemove[] = [];
  const tails = new Set<string>();
  const cutOf = ({ commitment }: TextPlace): Cut => ({ isTail: tails.has(commitment) });
  for (const record of records) {
    for (const [index, places] of Map.groupBy(textsOf(record), ({ event }) => event)) {
      // Undefined for an event of an unknown type, whose texts are still searched.
      const event = record.events[index];
      for (const place of places) {
        if (event && (rules.isTail(event, place) || isCopyOf(tails, event, place)))
          tails.add(place.commitment);
      }
      const holders = new Set(
        places.filter((place) => [place.value].flat().some((text) => secret.isIn(text, cutOf(place)))),
      );
      const fields = [...holders].map(({ path }) => path.join("."));
      const isDerived = event && rules.derivedIn(event, fields);

      for (const place of places.filter(({ isRemoved }) => !isRemoved)) {
        const address = addressOf(record, place);
        const holdsSecret = holders.has(place);
        if (isDerived?.(place, texts.length > 0)) {
          texts.push({ address, removal: { commitment: place.commitment }, isDerived: !holdsSecret });
        } else if (holdsSecret) {
          texts.push({ address, removal: cleanedCopy(place, secret, cutOf(place)), isDerived: false });
        }
      }
    }
  }
  return texts;
}

/** Whether the text is the cleaned copy that an earlier redaction made of one of `originals`. */
const isCopyOf = (originals: Set<string>, { removed_texts }: Amendment, { path }: TextPlace): boolean =>
  path[0] === "removed_texts" && originals.has(removed_texts?.[Number(path[1])]?.commitment ?? "");

function cleanedCopy({ commitment, value }: TextPlace, secret: KnownSecret, cut: Cut): RemovedText {
  const clean = (text: string) => secret.clean(text, cut) ?? REMOVED_TEXT;
  return Array.isArray(value)
    ? { commitment, cleaned_list: value.map(clean) }
    : { commitment, cleaned: clean(value) };
}

/** The journal without those texts, and with the `record` that accounts for them. */
export function redactedLines<Event>(
  held: HeldJournal<Event>,
  records: StoredRecord<Event>[],
  removals: RemovedText[],
  record: JournalRecord<Event>,
): StoredRecord<Event>[] {
  const gone = new Set(removals.map(({ commitment }) => commitment));
  return [
    ...records.map((each) => withoutTexts(each, gone)),
    ...encodeAll(held, record.events.length > 0 ? [record] : [], records.at(-1)),
  ];
}

/** The lines whose sealed part holds the secret, as in a path. No redaction can change those. */
export const sealedLinesHolding = (records: StoredRecord<unknown>[], secret: KnownSecret): number[] =>
  records
    .filter(({ line }) => secret.isInFile(Buffer.from((splitLine(line) as Frame).sealed)))
    .map(({ sequence }) => sequence);

/** Files are searched in pieces that overlap by the longest secret, with every character of it escaped. */
const OVERLAP = 6 * MAX_SECRET;

export function* piecesOf(disk: Disk, path: string): Generator<Buffer> {
  using file = disk.open(path, "read");
  for (let offset = 0, size = file.size(); offset < size; offset += MAX_RECORD)
    yield file.read(offset, Math.min(MAX_RECORD + OVERLAP, size - offset));
}

export const fileHolds = (disk: Disk, path: string, secret: KnownSecret): boolean =>
  piecesOf(disk, path).some((piece) => secret.isInFile(piece));

/** By their paths in the journal's directory. */
export const filesHolding = ({ disk, paths }: HeldJournal<unknown>, secret: KnownSecret): string[] =>
  filesUnder(disk, paths.directory).filter((name) => fileHolds(disk, join(paths.directory, name), secret));

export const keptOriginals = ({ disk, paths }: HeldJournal<unknown>): string[] =>
  disk
    .list(paths.directory)
    .filter((name) => name.startsWith("journal.damaged-"))
    .sort();

export function deleteFiles({ disk, paths }: HeldJournal<unknown>, names: string[]): void {
  for (const name of names) disk.remove(join(paths.directory, name));
  if (disk.kind(paths.materials) === "directory") disk.syncDirectory(paths.materials);
  disk.syncDirectory(paths.directory);
}

/** Those of `ids` whose directory holds the secret, or cannot be searched. */
export async function journalsHolding<Event extends Amendment>(
  store: Store<Event>,
  ids: string[],
  secret: KnownSecret,
): Promise<string[]> {
  const holds = await Promise.all(
    ids.map((id) =>
      store.hold(id, "shared", (held) => filesHolding(held, secret).length > 0).catch(() => true),
    ),
  );
  return ids.filter((_, index) => holds[index]);
}
