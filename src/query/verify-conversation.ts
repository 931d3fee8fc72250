// Whether a conversation's journal is intact, and its snapshots too. The index is never consulted.
import type { Conversation } from "../conversation/conversation.ts";
import type { Repository } from "../engine/repository.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import { inspectConversation } from "./inspect-conversation.ts";

export interface SnapshotProblem {
  /** The first file that had this content. */
  path: string;
  sha256: string;
}

export interface SnapshotCheck {
  intact: number;
  /** No fault: the cap drops the oldest, and `record --no-files` stores none. */
  missing: SnapshotProblem[];
  redacted: SnapshotProblem[];
  /** There, but not the bytes that its digest names. */
  damaged: SnapshotProblem[];
}

export async function verifyConversation(repository: Repository, id: string) {
  const { conversation, integrity, skippedEvents } = await inspectConversation(repository, id);
  const store = new Snapshots(repository.disk, repository.workspace.git_common_dir);
  const snapshots = checkSnapshots(store, conversation);
  const verified = integrity.status === "intact" && snapshots.damaged.length === 0;
  return { id, verified, integrity, skippedEvents, snapshots };
}

export function checkSnapshots(store: Snapshots, conversation: Conversation | undefined): SnapshotCheck {
  const check: SnapshotCheck = { intact: 0, missing: [], redacted: [], damaged: [] };
  const seen = new Set<string>();
  for (const { path, before, after } of conversation?.changes.flatMap(({ files }) => files) ?? []) {
    for (const sha256 of [before?.sha256, after?.sha256]) {
      if (!sha256 || seen.has(sha256)) continue;
      seen.add(sha256);
      if (store.read(sha256)) check.intact++;
      else if (store.isBanned(sha256)) check.redacted.push({ path, sha256 });
      else (store.has(sha256) ? check.damaged : check.missing).push({ path, sha256 });
    }
  }
  return check;
}
