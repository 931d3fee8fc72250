// Carries out a plan, in an order that lets a kill at any moment be finished or reversed: snapshot what will be
// overwritten, stage the new content, record the plan, change the files, record the end.
import { join } from "node:path";
import { recordedPath } from "../changes/findings.ts";
import { turnIdOf } from "../conversation/conversation.ts";
import type { ConversationEvent, ConversationEventOf } from "../conversation/events.ts";
import { appendEvents, conversationJournal } from "../engine/append-conversation.ts";
import type { Repository } from "../engine/repository.ts";
import { type ByteString, toText } from "../git/file-names.ts";
import { removeEmptyParents } from "../git/worktree-layout.ts";
import { type Lock, whenLocked } from "../platform/disk.ts";
import { hasCode, isSystemError, messageOf } from "../platform/system-error.ts";
import { inGroups } from "../protocol/limits.ts";
import { runCommand } from "../protocol/next.ts";
import { escapeControls } from "../protocol/text.ts";
import { appendIfKept, lookNow } from "../query/look-now.ts";
import { storePaths } from "../store/kind.ts";
import { listed, undoRefusal } from "./errors.ts";
import { type FilePlan, readerOf, surveyWay, type Write } from "./plan.ts";
import { isAsPlanned, StagedWrites, type WritingSetting } from "./write.ts";

/** With the longest paths and their escapes, this keeps an event within one record of a journal. */
const MAX_EVENT_WEIGHT = 256 * 1024;
const NAMED_FILES = 5;

/** The undo's own turn, and the conversation that holds it. */
export interface UndoTurn {
  conversationId: string;
  began: ConversationEventOf<"undo_began">;
  /** The paths that an earlier, killed attempt planned. */
  plannedBefore: string[];
}

/** Returns the ID of the undo's turn. */
export async function applyUndo(
  repository: Repository,
  setting: WritingSetting,
  { writes, removed }: FilePlan,
  undo: UndoTurn,
): Promise<string> {
  const { conversationId, began } = undo;
  const turnId = turnIdOf(conversationId, began.turn);
  const actor = { conversationId, turn: began.turn };
  const planned = writes.map(({ path, before, after }) => ({ ...recordedPath(path), before, after }));

  using _ = await lockOutOtherUndos(repository);
  let failed: unknown;
  let done: Write[];
  {
    using staged = prepare(setting, writes);
    const parts = inGroups(planned, ({ path }) => 300 + 8 * path.length, MAX_EVENT_WEIGHT);
    // The plan counts only once `undo_began` follows it, so a kill cannot leave part of one.
    await appendEvents(
      conversationJournal(repository.disk, repository.workspace.git_common_dir, conversationId),
      [...parts.map((files) => ({ type: "undo_planned" as const, turn: began.turn, files })), began],
    );
    await lookNow(repository, { type: "undo_began", actor, planned });
    try {
      staged.commit();
    } catch (error) {
      if (!isSystemError(error)) throw error;
      failed = error;
    }
    done = staged.done;
  }

  try {
    if (failed) rollBack(setting, done);
    else removeEmptyParents(setting.raw, repository.workspace.worktree_root, removed);
    await lookNow(repository, { type: "undo_ended", actor });
    // What a killed attempt wrote is still there after a rollback, so that undo stays unfinished.
    if (!failed || undo.plannedBefore.length === 0)
      await recordEnd(repository, undo, writes, Boolean(failed));
  } catch (error) {
    const message = `The undo stopped part of the way: ${messageOf(failed ?? error)}. Repeat the command to finish it, or reverse it.`;
    throw undoRefusal("undo_interrupted", message, runCommand("reverse-undo", ["undo", turnId]));
  }
  if (failed) throw notDone(failed);
  return turnId;
}

const notDone = (cause: unknown) => undoRefusal("undo_failed", `Nothing was undone: ${messageOf(cause)}.`);

async function lockOutOtherUndos({ disk, workspace }: Repository): Promise<Lock> {
  const directory = join(storePaths(workspace.git_common_dir).store, "undo");
  try {
    disk.ensureDirectory(directory);
    return await whenLocked(disk, directory, "exclusive", (lock) => lock);
  } catch (error) {
    throw hasCode(error, "EBUSY")
      ? undoRefusal("undo_busy", "Another undo is under way in this repository.")
      : notDone(error);
  }
}

/** Everything that can be done without changing a file. */
function prepare(setting: WritingSetting, writes: Write[]): StagedWrites {
  const { snapshots, contents } = setting;
  const reader = readerOf(setting);
  requireUnchanged([
    ...writes.filter((write) => !isAsPlanned(reader, write)).map(({ path }) => path),
    ...surveyWay(setting, writes).conflicts.map(({ path }) => path),
  ]);
  try {
    for (const { path, before, after, isMerged } of writes) {
      for (const bytes of [before && reader.bytes(path), isMerged ? contents.of(after) : null]) {
        if (bytes !== null && (!bytes || snapshots.putDurably(bytes) !== "stored"))
          throw undoRefusal(
            "undo_needs_snapshots",
            `Nothing was undone: ${toText(path)} cannot be snapshotted.`,
          );
      }
    }
    return new StagedWrites(setting, writes);
  } catch (error) {
    throw isSystemError(error) ? notDone(error) : error;
  }
}

function requireUnchanged(changed: ByteString[]): void {
  if (changed.length === 0) return;
  const names = listed([...new Set(changed)].map((path) => escapeControls(toText(path))));
  throw undoRefusal(
    "undo_outdated",
    `These files changed after the preview:\n${names}Nothing was undone. Run the command again.`,
  );
}

function rollBack(setting: WritingSetting, done: Write[]): void {
  const back = done.map((write) => ({
    ...write,
    before: write.after,
    after: write.before,
    seen: { version: write.after, stat: null },
  }));
  {
    using staged = new StagedWrites(setting, back);
    staged.commit();
  }
  const created = back.flatMap(({ path, after }) => (after ? [] : path));
  removeEmptyParents(setting.raw, setting.workspace.worktree_root, created);
}

/** Each conversation that lost changes learns of it. The undo's own comes last, since until then it is unfinished. */
async function recordEnd(repository: Repository, undo: UndoTurn, writes: Write[], isRolledBack: boolean) {
  const { conversationId, began, plannedBefore } = undo;
  const paths = isRolledBack
    ? []
    : [...new Set([...plannedBefore, ...writes.map(({ path }) => toText(path))])];
  const ended: ConversationEvent = {
    type: "undo_ended",
    turn_id: turnIdOf(conversationId, began.turn),
    status: isRolledBack ? "rolled_back" : "done",
    turn_ids: began.turn_ids,
    paths: began.paths,
    includes_ambiguous: began.includes_ambiguous,
    file_count: paths.length,
    first_files: paths.slice(0, NAMED_FILES),
  };
  const others = isRolledBack ? [] : began.conversation_ids.filter((id) => id !== conversationId);
  for (const id of [...others, conversationId]) await appendIfKept(repository, id, [ended]);
}
