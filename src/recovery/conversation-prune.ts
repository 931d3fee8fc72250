// Deletes conversations and the snapshots that nothing else needs, or says what would be deleted.
import { dirname, join } from "node:path";
import type { Conversation } from "../conversation/conversation.ts";
import {
  CONVERSATIONS,
  type ConversationStore,
  foldHeld,
  openConversations,
  readConversation,
} from "../engine/conversations.ts";
import { Forgotten } from "../engine/forgotten.ts";
import type { Repository } from "../engine/repository.ts";
import type { Disk } from "../platform/disk.ts";
import { hasCode } from "../platform/system-error.ts";
import { refusalsOf, SlipwayError } from "../protocol/errors.ts";
import { purgeIndex } from "../query/index/open.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import { filesUnder } from "../store/directory.ts";
import { busy, notFound } from "../store/failures.ts";
import { failingAs } from "./errors.ts";
import { piecesOf } from "./journal-redaction.ts";
import { isEmptyFilter, type PruneSelection } from "./prune.ts";
import { visitWorkingFiles } from "./working-files.ts";

/** A turn that has been silent for so long was cut off. */
const SILENCE_MS = 3_600_000;

export interface ConversationToDelete {
  id: string;
  /** Undefined if its journal cannot be read. */
  facts: { agent: string; updatedAt: string; turnCount: number; prompt: string | undefined } | undefined;
  bytes: number;
}

export interface ConversationPrune {
  conversations: ConversationToDelete[];
  snapshots: { count: number; bytes: number };
  /** What a filter skips: conversations with a turn going on, and those that cannot be read. */
  live: string[];
  unavailable: { id: string; code: string; detail: string }[];
}

const failed = failingAs(
  "prune_failed",
  (cause) => `The deletion is not finished: ${cause}. Repeat the command.`,
);

export const pruneConversations = (repository: Repository, selection: PruneSelection, apply: boolean) =>
  prune(repository, selection, apply).catch(failed);

/** Each step can be repeated, and a retry does every one, so it finishes whatever a kill left undone. */
async function prune(
  repository: Repository,
  selection: PruneSelection,
  apply: boolean,
): Promise<ConversationPrune> {
  const [disk, commonDir] = [repository.disk, repository.workspace.git_common_dir];
  const [store, forgotten] = [openConversations(disk, commonDir), new Forgotten(disk, commonDir)];
  if (apply) await store.sweepRemovals();
  const plan = await choose(store, forgotten, selection, Date.parse(repository.now()));

  try {
    for (const { id, facts } of apply ? plan.conversations : []) {
      await store.remove(id, (_, held) => {
        if (!("ids" in selection) && foldHeld(held).updatedAt !== facts?.updatedAt) throw busy(held, true);
        return forgotten.mark("pruned", id, repository.now());
      });
    }
  } finally {
    if (apply) await purgeIndex(repository);
  }
  const leaving = new Set(apply ? [] : plan.conversations.map(({ id }) => id));
  return { ...plan, snapshots: await pruneSnapshots(disk, commonDir, leaving, apply) };
}

async function choose(
  store: ConversationStore,
  forgotten: Forgotten,
  selection: PruneSelection,
  now: number,
) {
  const plan: Omit<ConversationPrune, "snapshots"> = { conversations: [], live: [], unavailable: [] };
  if (isEmptyFilter(selection)) return plan;
  const stored = store.ids();
  const ids =
    "ids" in selection ? selection.ids.map((start) => completeId(stored, forgotten, start)) : stored;
  for (const id of new Set(ids.filter((each) => store.has(each)))) {
    const found = await readConversation(store, id).catch((error) => {
      if (!(error instanceof SlipwayError)) throw error;
      if (!("ids" in selection)) plan.unavailable.push({ id, code: error.code, detail: error.message });
    });
    if (!("ids" in selection)) {
      if (!found || (selection.ended && found.isOpen)) continue;
      const idle = now - Date.parse(found.updatedAt);
      if (idle < (selection.olderThan ?? Number.NEGATIVE_INFINITY)) continue;
      if (found.turns.at(-1)?.status === "open" && idle < SILENCE_MS) {
        plan.live.push(id);
        continue;
      }
    }
    plan.conversations.push({ id, facts: found ? factsOf(found) : undefined, bytes: await store.size(id) });
  }
  return plan;
}

const factsOf = ({ agent, updatedAt, turns }: Conversation) => ({
  agent,
  updatedAt,
  turnCount: turns.length,
  prompt: turns[0]?.prompts[0],
});

/** One that is pruned already still counts, so that a repeated command does not go on to another. */
function completeId(stored: string[], forgotten: Forgotten, start: string): string {
  const known = [...new Set([...stored, ...forgotten.prunedIds()])];
  const [only, ...others] = known.includes(start) ? [start] : known.filter((id) => id.startsWith(start));
  if (only === undefined) throw notFound({ kind: CONVERSATIONS, id: start });
  if (others.length === 0) return only;
  const message = `${others.length + 1} IDs of conversations start with ${start}. Give more of one.`;
  throw refusalsOf<"id_ambiguous">().usageError("id_ambiguous", message, CONVERSATIONS.list);
}

/**
 * A snapshot is needed if its digest stands in any file, so a damaged journal or an unknown event keeps its own.
 * A hook stores a snapshot under its worktree's lock, names it there, and only then in a journal. So the worktrees are
 * read first, and whatever a look that begins later uses is newer than `began`.
 */
async function pruneSnapshots(disk: Disk, commonDir: string, leaving: Set<string>, apply: boolean) {
  const began = Date.now();
  const [store, snapshots] = [openConversations(disk, commonDir), new Snapshots(disk, commonDir)];
  const unneeded = new Map(snapshots.list().map((snapshot) => [snapshot.sha256, snapshot.size]));
  const keepThoseIn = (path: string) => {
    for (const piece of piecesOf(disk, path))
      for (const [digest] of piece.toString("latin1").matchAll(/(?<=")[0-9a-f]{64}/g))
        unneeded.delete(digest);
  };
  const remaining = () => store.ids().filter((id) => !leaving.has(id));

  // A worktree's last look goes with the last conversation. A hook begins its conversation before it looks.
  const isLastLook = new Map<string, boolean>();
  await visitWorkingFiles(disk, commonDir, (path, name) => {
    const directory = dirname(path);
    if (!isLastLook.has(directory))
      isLastLook.set(directory, name.startsWith("worktrees/") && remaining().length === 0);
    if (!isLastLook.get(directory)) keepThoseIn(path);
    else if (apply) disk.remove(path);
  });
  for (const id of unneeded.size > 0 ? remaining() : []) {
    await store.hold(id, "shared", ({ paths }) => {
      for (const name of filesUnder(disk, paths.directory)) {
        try {
          keepThoseIn(join(paths.directory, name));
        } catch (error) {
          // The draft of a waiting record. The look that made its events names the same snapshots.
          if (!hasCode(error, "ENOENT")) throw error;
        }
      }
    });
  }

  const gone = [...unneeded].filter(([sha256]) => !apply || snapshots.removeUnlessUsedSince(sha256, began));
  if (apply) snapshots.removeDrafts(began);
  return { count: gone.length, bytes: gone.reduce((sum, [, size]) => sum + size, 0) };
}
