// Takes back what agents changed in some turns, all or nothing, and keeps everyone else's edits.
import { Contents, reversed } from "../changes/replay.ts";
import type { Repository } from "../engine/repository.ts";
import { toText } from "../git/file-names.ts";
import { together } from "../platform/process.ts";
import { uniqueName } from "../platform/publish.ts";
import { rawFiles } from "../platform/raw-files.ts";
import { next, type Recovery } from "../protocol/next.ts";
import { escapeControls } from "../protocol/text.ts";
import { readActivity } from "../query/history.ts";
import { lookNow, recordingOf } from "../query/look-now.ts";
import {
  editsByFile,
  editsOf,
  type Omission,
  omissionsOf,
  type TurnEdit,
  type TurnIn,
} from "../query/turn-changes.ts";
import { Snapshots } from "../snapshots/snapshots.ts";
import type { UndoTurn } from "./apply.ts";
import { listed, undoRefusal } from "./errors.ts";
import { type Conflict, planFiles, type Write } from "./plan.ts";
import { selectForUndo, type UndoSelection, type UndoTarget } from "./select.ts";
import { type Checkout, currentCheckout, whereElse } from "./site.ts";

export interface UndoRequest extends UndoTarget {
  /** Even in another worktree, on another branch or across a checkout. */
  isForced: boolean;
  isDryRun: boolean;
}

export interface UndoPreview {
  /** Oldest first. For an undo that is being finished, its own turn. */
  turns: TurnIn[];
  isFinishing: boolean;
  writes: Pick<Write, "path" | "before" | "after" | "isMerged">[];
  omitted: Omission[];
  /** What the turns did to HEAD, which stays. */
  madeCommits: boolean;
  movedHead: boolean;
  /** The conversations whose agents may change files here at any moment. */
  atWork: string[];
  /** False if all of it was undone before, or the turns changed nothing. */
  isNeeded: boolean;
}

export interface UndoResult extends UndoPreview {
  /** The undo's own turn. Null unless it was carried out. */
  turnId: string | null;
}

/** `confirm` is asked before anything is written. */
export async function undoTurns(
  repository: Repository,
  request: UndoRequest,
  confirm: (preview: UndoPreview) => Promise<boolean>,
): Promise<UndoResult> {
  const { workspace } = repository;
  const [openCalls, here, activity] = await together([
    lookNow(repository),
    currentCheckout(workspace.worktree_root),
    readActivity(repository),
  ]);
  const selection = await selectForUndo(repository, request);
  const isFinishing = "unfinished" in selection;
  const turns = isFinishing ? [selection.unfinished] : selection.turns;
  const filter = isFinishing ? { paths: [], includesAmbiguous: true } : request;
  const { files, ambiguous } = editsByFile(turns.flatMap(editsOf), filter);
  const isPending = ({ isUndone }: TurnEdit) => !isUndone;
  const [pending, doubtful] = [[...files.values()].flat().filter(isPending), ambiguous.filter(isPending)];
  const again = retryOf(request, turns);

  if (pending.length === 0 && doubtful.length > 0) throw onlyAmbiguous(doubtful, again);
  const elsewhere = request.isForced
    ? undefined
    : await whereElse(
        [...files.values()].flat().map(({ site }) => site),
        here,
      );
  if (elsewhere)
    throw undoRefusal(
      "undo_elsewhere",
      `The changes were made ${elsewhere}. Nothing was undone.`,
      again("--force"),
    );

  const snapshots = new Snapshots(repository.disk, workspace.git_common_dir);
  const setting = { workspace, raw: await rawFiles(), snapshots, contents: new Contents(snapshots) };
  const edits = isFinishing ? files : new Map(Array.from(files, ([path, each]) => [path, reversed(each)]));
  const plan = await planFiles(setting, edits);
  if (recordingOf(repository)?.files === false && plan.writes.length + plan.conflicts.length > 0)
    throw undoRefusal(
      "undo_needs_snapshots",
      "This repository is recorded with --no-files, and an undo needs snapshots.",
    );
  if (plan.conflicts.length > 0) throw conflicting(plan.conflicts, doubtful, again);

  const left = doubtful.map(({ path }) => ({ reason: "ambiguous", path: toText(path) }));
  const omitted = omissionsOf(turns, filter, [...left, ...plan.omitted]);
  if (files.size === 0 && filter.paths.length > 0 && omitted.every(({ path }) => path === null))
    throw undoRefusal("nothing_to_undo", "None of those paths was changed there.", again("--dry-run", []));
  const moves = turns.flatMap(({ turn }) => turn.headMoves).filter(({ by }) => by !== "outside");
  const working = activity?.filter(({ worktree, state }) => worktree === here.worktree && state !== "silent");
  const preview: UndoPreview = {
    turns,
    isFinishing,
    writes: plan.writes,
    omitted,
    madeCommits: moves.some(({ is_commit }) => is_commit),
    movedHead: moves.some(({ is_commit }) => !is_commit),
    atWork: [
      ...new Set([
        ...openCalls.map((call) => call.conversationId),
        ...(working ?? []).map((each) => each.conversation_id),
      ]),
    ],
    isNeeded:
      isFinishing || pending.length + plan.writes.length > 0 || (files.size === 0 && omitted.length > 0),
  };
  if (request.isDryRun || !preview.isNeeded) return { ...preview, turnId: null };
  if (!(await confirm(preview)))
    throw undoRefusal(
      "confirmation_required",
      "Nothing was undone. To go ahead without a question, add --yes.",
      again("--yes"),
    );

  const { applyUndo } = await import("./apply.ts");
  return {
    ...preview,
    turnId: await applyUndo(repository, setting, plan, undoTurnFor(selection, request, here)),
  };
}

function undoTurnFor(selection: UndoSelection, request: UndoRequest, here: Checkout): UndoTurn {
  const turns = "turns" in selection ? selection.turns : [selection.unfinished];
  const { conversation, turn } = turns.at(-1) as TurnIn;
  if ("unfinished" in selection && turn.undo) {
    const { files, isUnfinished: _, ...began } = turn.undo;
    const plannedBefore = files.map(({ path }) => path);
    return {
      conversationId: conversation.id,
      began: { ...began, type: "undo_began", turn: turn.key },
      plannedBefore,
    };
  }
  // A redo matters to every conversation that the undo did.
  const affected = turns.flatMap(({ conversation, turn }) => [
    conversation.id,
    ...(turn.undo?.conversation_ids ?? []),
  ]);
  const began = {
    type: "undo_began" as const,
    turn: `undo-${uniqueName()}`,
    ...here,
    conversation_ids: [...new Set(affected)],
    turn_ids: turns.map(({ turn }) => turn.id),
    paths: request.paths,
    includes_ambiguous: request.includesAmbiguous,
  };
  return { conversationId: conversation.id, began, plannedBefore: [] };
}

type Retry = (flag: string, paths?: string[]) => Recovery;

/** The same command with one more flag. It names the turn, since the latest may be another by then. */
function retryOf(request: UndoRequest, [first]: TurnIn[]): Retry {
  const { reference, since, includesAmbiguous, isForced } = request;
  const isBare = reference === undefined && since === undefined;
  const named = isBare && !first?.turn.undo ? first?.turn.id : reference;
  const words = [
    named,
    since && "--since",
    since,
    includesAmbiguous && "--include-ambiguous",
    isForced && "--force",
  ];
  // As in Git, `:/` makes a path one from the root of the worktree.
  return (flag, paths = request.paths.map((path) => path.replace(/^(?::(!))?/, ":/$1"))) =>
    (place) => {
      const options = [
        ...words.filter((word) => typeof word === "string"),
        flag,
        "--root",
        place.worktree_root,
      ];
      const base_argv = ["slipway", "undo", ...options, ...(paths.length > 0 ? ["--", ...paths] : [])];
      return next("command", place, [{ id: "retry-undo", base_argv, inputs: [] }]);
    };
}

const nameOf = (path: string): string => escapeControls(toText(path));

function onlyAmbiguous(edits: TurnEdit[], again: Retry) {
  const names = listed([...new Set(edits.map(({ path }) => nameOf(path)))]);
  const message = `These files changed while an agent may have been at work, but the changes may be someone else's:\n${names}Nothing was undone.`;
  return undoRefusal("undo_ambiguous", message, again("--include-ambiguous"));
}

const CAUSES: Record<Conflict["cause"], string> = {
  edited: "edited since, in a way that conflicts",
  deleted: "deleted since",
  exists: "created again since, with other content",
  missing_snapshot: "its snapshot is no longer stored",
  cannot_snapshot: "too large or unreadable, so it cannot be snapshotted first",
  unsafe_path: "the record names a path that may not be written",
  blocked_parent: "a directory above it is now a file or a symlink",
  directory: "now a directory that holds other files",
  special_file: "now something other than a file",
};

function conflicting(conflicts: Conflict[], doubtful: TurnEdit[], again: Retry) {
  const names = listed(conflicts.map(({ path, cause }) => `${nameOf(path)}: ${CAUSES[cause]}`));
  const message = `Nothing was undone, because of these files:\n${names}To undo the others, leave these out: -- ':!PATH'`;
  const paths = new Set(doubtful.map(({ path }) => path));
  const mayHelp = conflicts.some(({ path }) => paths.has(path));
  return mayHelp
    ? undoRefusal(
        "undo_conflict",
        `${message}\nSome also have ambiguous changes.`,
        again("--include-ambiguous"),
      )
    : undoRefusal("undo_conflict", message);
}
