// What a look found, and the events that tell it to each conversation.
import type { ConversationEventOf, FileChange } from "../conversation/events.ts";
import { type ByteString, toByteString, toBytes, toText } from "../git/file-names.ts";
import { uniqueName } from "../platform/publish.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";
import type { Attribution, OpenCall, Owner, SeenFile } from "./state.ts";

export interface AddressedEvent {
  conversationId: string;
  event: ConversationEventOf<"files_changed" | "changes_confirmed" | "head_moved" | "gap_noted">;
}

export interface Change extends Pick<FileChange, "source" | "is_older"> {
  path: ByteString;
  before: SeenFile;
  after: SeenFile;
  movedFrom?: ByteString;
  /** The times of the two looks. */
  since: number;
  at: number;
  attribution: Attribution;
}

export interface FoundGap {
  reason: string;
  path?: ByteString;
  detail?: string;
  owners: Owner[];
}

export interface Findings {
  /** Oldest first, for each path. */
  changes: Change[];
  gaps: FoundGap[];
  headMove?: { from: string | null; isCommit: boolean; attribution: Attribution };
}

/** Where and when the findings were made. */
export interface Setting {
  worktree: string;
  head: string | null;
  branch: string | null;
  at: number;
  /** They learn the IDs of the events that their ends will confirm. */
  calls: OpenCall[];
  snapshots: Snapshots | undefined;
}

/** With the longest paths and their escapes, this keeps an event within one record of a journal. */
const MAX_EVENT_WEIGHT = 256 * 1024;
const FILE_WEIGHT = 300;

const iso = (time: number): string => new Date(time).toISOString();

/** The exact path of a recorded change. */
export const pathOf = ({ path, path_hex }: Pick<FileChange, "path" | "path_hex">): ByteString =>
  path_hex === undefined ? toByteString(path) : Buffer.from(path_hex, "hex").toString("latin1");

/** The inverse of `pathOf`. */
export function recordedPath(path: ByteString): Pick<FileChange, "path" | "path_hex"> {
  const text = toText(path);
  return { path: text, path_hex: toByteString(text) === path ? undefined : toBytes(path).toString("hex") };
}

export function toEvents({ changes, gaps, headMove }: Findings, setting: Setting): AddressedEvent[] {
  const { worktree, head, branch } = setting;
  const events: AddressedEvent[] = [];
  const momentOf = ({ turn, subagent }: Owner, at: number) => ({ turn, subagent, at: iso(at) });

  function newId({ awaitedCalls, owners }: Attribution): string {
    const id = uniqueName();
    for (const call of setting.calls) {
      if (call.conversationId === owners[0]?.conversationId && awaitedCalls?.includes(call.callId))
        call.unconfirmed.push(id);
    }
    return id;
  }

  // Content that is known on neither side is only a gap.
  const known = changes.filter(({ before, after }) => before.version?.sha256 || after.version?.sha256);
  for (const group of batches(known, ({ at, attribution }) => [at, attribution])) {
    const [{ attribution, at }] = group;
    const { origin, basis, owners } = attribution;
    const shared = {
      type: "files_changed" as const,
      id: newId(attribution),
      worktree,
      head,
      branch,
      since: iso(Math.min(...group.map(({ since }) => since))),
      origin,
      basis,
      candidates:
        origin === "ambiguous"
          ? owners.map(({ conversationId, turn }) => ({ conversation_id: conversationId, turn }))
          : undefined,
      files: group.map(toFileChange),
    };
    for (const owner of owners) {
      const event = { ...shared, ...momentOf(owner, at), call_id: owner.callId ?? null };
      events.push({ conversationId: owner.conversationId, event });
    }
  }

  if (headMove) {
    const { from, isCommit, attribution } = headMove;
    const shared = {
      id: newId(attribution),
      worktree,
      from,
      to: head,
      branch,
      by: attribution.origin,
      is_commit: isCommit,
    };
    for (const owner of attribution.owners) {
      const event = { type: "head_moved" as const, ...shared, ...momentOf(owner, setting.at) };
      events.push({ conversationId: owner.conversationId, event });
    }
  }

  const allGaps = [...gaps, ...changes.flatMap((change) => missingSnapshots(change, setting.snapshots))];
  for (const group of batches(allGaps, ({ reason, detail, owners }) => [reason, detail, owners])) {
    const [{ reason, detail, owners }] = group;
    const paths = [...new Set(group.flatMap(({ path }) => (path === undefined ? [] : toText(path))))];
    const shared = { id: uniqueName(), reason, detail, paths: paths.length > 0 ? paths : undefined };
    for (const owner of owners) {
      const event = { type: "gap_noted" as const, ...shared, ...momentOf(owner, setting.at) };
      events.push({ conversationId: owner.conversationId, event });
    }
  }
  return events;
}

function toFileChange({ path, before, after, source, movedFrom, is_older, attribution }: Change): FileChange {
  return {
    ...recordedPath(path),
    before: before.version,
    after: after.version,
    source: attribution.origin === "undo" ? "undo" : source,
    moved_from: movedFrom === undefined ? undefined : toText(movedFrom),
    is_older,
  };
}

/** Also renews the snapshots that are there, so that both sides of a change are evicted at about the same time. */
function missingSnapshots(
  { path, before, after, attribution }: Change,
  snapshots: Snapshots | undefined,
): FoundGap[] {
  return [before, after].flatMap(({ version, gap }) => {
    if (!version || (version.sha256 !== null && (snapshots?.renew(version.sha256) ?? true))) return [];
    const reason = gap ?? (snapshots?.isBanned(version.sha256 ?? "") ? "redacted" : "not_stored");
    return [{ reason, path, owners: attribution.owners }];
  });
}

/** Groups the items that have the same key, and splits a group that is too large for one event. */
function batches<Item extends { path?: string; movedFrom?: string }>(
  items: Item[],
  keyOf: (item: Item) => unknown,
): [Item, ...Item[]][] {
  const result: [Item, ...Item[]][] = [];
  for (const group of Map.groupBy(items, (item) => JSON.stringify(keyOf(item))).values()) {
    let room = 0;
    for (const item of group) {
      const weight = FILE_WEIGHT + 8 * ((item.path?.length ?? 0) + (item.movedFrom?.length ?? 0));
      if (weight <= room) result.at(-1)?.push(item);
      else {
        result.push([item]);
        room = MAX_EVENT_WEIGHT;
      }
      room -= weight;
    }
  }
  return result;
}
