// A snapshot that holds a secret is deleted and banned. It is never cleaned, or `undo` would write the mark into source.
import type { Conversation } from "../conversation/conversation.ts";
import type { ConversationEvent } from "../conversation/events.ts";
import type { KnownSecret } from "../secrets/known-secret.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";

const REASON = "redacted";
const PATHS_IN_A_GAP = 200;

export interface SnapshotSearch {
  holding: string[];
  /** Damaged, or banned by a redaction that was killed before it deleted them. Either may hold it, and neither is of use. */
  unreadable: string[];
}

export function searchSnapshots(snapshots: Snapshots, secret: KnownSecret): SnapshotSearch {
  const search: SnapshotSearch = { holding: [], unreadable: [] };
  for (const { sha256 } of snapshots.list()) {
    const bytes = snapshots.read(sha256);
    if (!bytes) search.unreadable.push(sha256);
    else if (secret.isInUsersFile(bytes)) search.holding.push(sha256);
  }
  return search;
}

/** The paths that had each content, by its digest. */
export function pathsByDigest({ changes }: Conversation): Map<string, Set<string>> {
  const found = new Map<string, Set<string>>();
  for (const { path, before, after } of changes.flatMap(({ files }) => files))
    for (const sha256 of [before?.sha256, after?.sha256])
      if (sha256) found.set(sha256, (found.get(sha256) ?? new Set<string>()).add(path));
  return found;
}

/** A gap for each change with a banned snapshot, unless its turn has one. So a retry adds what a kill left out. */
export function gapsForBans(
  conversation: Conversation,
  isBanned: (sha256: string) => boolean,
): ConversationEvent[] {
  const keys = new Map(conversation.turns.map(({ id, key }) => [id, key]));
  const noted = conversation.gaps.filter(({ reason }) => reason === REASON);
  const gaps: ConversationEvent[] = [];
  for (const [turnId, changes] of Map.groupBy(conversation.changes, (each) => each.turnId)) {
    const known = new Set(
      noted.filter((gap) => !turnId || gap.turnId === turnId).flatMap((gap) => gap.paths),
    );
    const banned = changes
      .flatMap(({ files }) => files)
      .filter(({ before, after }) => [before, after].some((side) => side?.sha256 && isBanned(side.sha256)));
    const paths = [...new Set(banned.map(({ path }) => path))].filter((path) => !known.has(path));
    const turn = keys.get(turnId ?? "") ?? null;
    while (paths.length > 0)
      gaps.push({ type: "gap_noted", turn, reason: REASON, paths: paths.splice(0, PATHS_IN_A_GAP) });
  }
  return gaps;
}
