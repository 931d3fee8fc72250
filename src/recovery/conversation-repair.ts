// Replaces a conversation's damaged journal with every record of it that verifies, and a gap for each stretch lost.
import { join } from "node:path";
import type { ConversationEvent } from "../conversation/events.ts";
import { projectionAfter } from "../engine/append-conversation.ts";
import { openConversations } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";
import { inspectConversation } from "../query/inspect-conversation.ts";
import { checkSnapshots, type SnapshotProblem } from "../query/verify-conversation.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import { invalid } from "../store/failures.ts";
import { acknowledgedHead, type HeldJournal, readProjection } from "../store/held.ts";
import { bytesOf, type Damage, damageAt, lines, reloadJournal, scanJournal } from "../store/journal.ts";
import { type JournalRecord, RecordError, type StoredRecord } from "../store/record.ts";
import { encodeAll, keepOriginal, replaceJournal } from "../store/replace.ts";
import {
  type JournalRepair,
  nameForOriginal,
  type RepairOptions,
  readJournalFile,
  recoverRecords,
  repairEvents,
} from "./journal-repair.ts";

type Held = HeldJournal<ConversationEvent>;
type Stored = StoredRecord<ConversationEvent>;

export interface ConversationRepair {
  /** Undefined if the journal was intact. */
  repair: JournalRepair | undefined;
  copies: string[];
  /** They are deleted, so that the same bytes can be stored again. */
  damagedSnapshots: SnapshotProblem[];
}

export async function repairConversation(
  repository: Repository,
  id: string,
  { apply, findCopies }: RepairOptions,
): Promise<ConversationRepair> {
  const [disk, commonDir] = [repository.disk, repository.workspace.git_common_dir];
  const copies = await findCopies(id);
  const bytes = copies.map((copy) => copy.bytes);
  const repair = await openConversations(disk, commonDir).hold(id, apply ? "exclusive" : "shared", (held) =>
    repairHeld(held, bytes, apply, repository.now()),
  );

  const snapshots = new Snapshots(disk, commonDir);
  const { conversation } = await inspectConversation(repository, id);
  const { damaged } = checkSnapshots(snapshots, conversation);
  if (apply) for (const { sha256 } of damaged) snapshots.remove(sha256);
  return { repair, copies: copies.map(({ name }) => name), damagedSnapshots: damaged };
}

function repairHeld(held: Held, copies: Buffer[], apply: boolean, at: string): JournalRepair | undefined {
  const { id, kind, codec, paths } = held;
  const file = readJournalFile(held);
  const bytes = file ?? Buffer.alloc(0);
  const acknowledged = acknowledgedHead(readProjection(held));
  const scan = scanJournal(bytesOf(bytes), codec, acknowledged, { projectionFile: kind.files.projection });
  const isOurs = ([first]: Stored[]) => {
    const event = first?.events[0];
    return event?.type === "conversation_began" && event.conversation_id === id;
  };
  const damage: Damage | undefined =
    scan.damage ?? (isOurs(scan.records) ? undefined : damageAt(1, "does not begin this conversation"));
  if (!damage) return undefined;
  if (damage.isNewer) throw invalid(held, damage.message, damage);

  const found = recoverRecords(held, bytes, acknowledged, copies, (all) => (isOurs(all) ? all.length : 0));
  const { records, amendments, restored, divergent } = found;
  const isAnothers = scan.records.length > 0 && !isOurs(scan.records);
  const rescued = isAnothers ? [] : recordsAfter(held, bytes, records.length, amendments);
  const [kept, lost] = [records.length + rescued.length, Math.max(found.lost - rescued.length, 0)];

  const earlierRepairs = records
    .flatMap(({ events }) => events)
    .filter(({ type }) => type === "journal_repaired");
  const original = file ? nameForOriginal(held, earlierRepairs.length) : null;
  const { events, lostTexts } = repairEvents({ ...found, lost }, { acknowledged, damage, original });
  const added = [
    ...(records.length === 0 ? [newBeginning(id, bytes, rescued[0]?.at ?? at)] : []),
    ...withGaps(records, rescued, found.kept + found.lost, at),
    { at, events: [...events, ...(lostTexts.length > 0 ? [gap("texts_lost")] : [])] },
  ];
  const repaired = [...records, ...encodeAll(held, added, records.at(-1))];
  const projection = projectionAfter(reloadJournal(repaired, codec, acknowledged).records);

  if (apply)
    replaceJournal(
      held,
      repaired,
      () => projection,
      () => original && keepOriginal(held, original),
    );
  return {
    damage,
    kept,
    lost,
    restored,
    divergent,
    lostTexts,
    original: original && join(paths.directory, original),
  };
}

/**
 * The lines beyond a break in the chain that verify alone. Hooks go on appending to a journal whose middle is damaged,
 * so they may be most of it. No rule depends on these events, so they can be sealed again.
 */
function recordsAfter(
  { codec }: Held,
  bytes: Buffer,
  kept: number,
  amendments: ConversationEvent[],
): Stored[] {
  const removed = amendments.flatMap((event) => ("removed_texts" in event ? event.removed_texts : []));
  const removals = new Map(removed.map((text) => [text.commitment, text]));
  const found = new Map<number, Stored>();
  for (const line of lines(bytesOf(bytes), bytes.length)) {
    try {
      const record = codec.decodeAlone(line, removals);
      if (record.sequence > kept && !found.has(record.sequence)) found.set(record.sequence, record);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
    }
  }
  return [...found.values()].sort((a, b) => a.sequence - b.sequence);
}

const gap = (reason: string): ConversationEvent => ({ type: "gap_noted", turn: null, reason });

/** Each gap stands where its records stood, which gives it to the turn that was going on then. */
function* withGaps(
  chain: Stored[],
  rescued: Stored[],
  known: number,
  at: string,
): Generator<JournalRecord<ConversationEvent>> {
  let last = chain.length;
  for (const { sequence, at, events, hasStrayText } of rescued) {
    if (sequence > last + 1) yield { at, events: [gap("record_lost")] };
    last = sequence;
    // These name commitments that sealing again replaces.
    const facts = events.filter((event) => !("removed_texts" in event));
    if (hasStrayText) facts.push(gap("texts_lost"));
    if (facts.length > 0) yield { at, events: facts };
  }
  if (last < known || last === 0) yield { at, events: [gap("record_lost")] };
}

/** A hook cannot append to a journal that has none. */
function newBeginning(
  conversation_id: string,
  damaged: Buffer,
  at: string,
): JournalRecord<ConversationEvent> {
  const [, agent = "unknown"] = /"agent":"([a-z]+)"/.exec(damaged.toString("latin1", 0, 1024)) ?? [];
  return { at, events: [{ type: "conversation_began", conversation_id, agent, origin: "hooks" }] };
}
