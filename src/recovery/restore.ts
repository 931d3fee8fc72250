// Puts a checkpoint's work back into a worktree.
import { changesIn, checkpointTip, requireSafePaths } from "../git/checkpoint/content.ts";
import { applyEdits, type Edits, planEdits } from "../git/checkpoint/restore.ts";
import { uncommittedWork } from "../git/checkpoint/work.ts";
import { freeBranchAt } from "../git/refs.ts";
import type { SlipwayError } from "../protocol/errors.ts";
import { UNBORN } from "../protocol/snapshot.ts";
import { escapeControls, plural } from "../protocol/text.ts";
import type { WorkspaceIdentity } from "../protocol/workspace.ts";
import { type Checkpoint, shortCommit } from "../run/checkpoints.ts";
import type { Run } from "../run/run.ts";
import { failingAs, refuseRecovery } from "./errors.ts";

const MAX_NAMED = 10;

export interface Restore {
  checkpoint: Checkpoint;
  edits: Edits;
  /** The latest commit at the Run's ref, if the journal does not name it: a repair or a crash lost its record. */
  unrecorded: string | undefined;
}

/** Writes nothing. `from` is the start of a checkpoint's commit; without it, the last one is meant. */
export async function planRestore(workspace: WorkspaceIdentity, run: Run, from = ""): Promise<Restore> {
  const root = workspace.worktree_root;
  const unrecorded = await unrecordedTip(root, run);
  const checkpoint = findCheckpoint(run, from, unrecorded);
  const { commit, base, tree } = checkpoint;
  const unreadable = failingAs(
    "checkpoint_unreadable",
    (cause) =>
      `Checkpoint ${shortCommit(commit)} cannot be read in this repository: ${cause}. Its ref may have been deleted, or not fetched.`,
  );
  await requireSafePaths(root, tree).catch(unreadable);
  const changes = await changesIn(root, base, tree).catch(unreadable);

  const { head, paths } = await uncommittedWork(workspace);
  if (head !== (base ?? UNBORN)) throw await baseMismatch(root, checkpoint, head);

  const edits = await planEdits(root, changes, paths).catch(unreadable);
  if (edits.conflicts.length === 0) return { checkpoint, edits, unrecorded };
  const named = edits.conflicts.slice(0, MAX_NAMED).map(escapeControls).join(", ");
  throw refuseRecovery(
    "restore_conflict",
    `Nothing was changed, since the checkpoint would overwrite other work at ${plural(edits.conflicts.length, "path")}: ${named}${edits.conflicts.length > MAX_NAMED ? ", …" : ""}. Move that work aside, or restore into a new worktree.`,
  );
}

export function restore(
  { worktree_root: root }: WorkspaceIdentity,
  { checkpoint, edits }: Restore,
): Promise<void> {
  return applyEdits(root, checkpoint.tree, edits).catch(
    failingAs(
      "restore_failed",
      (cause) => `The restore stopped part-way: ${cause}. Nothing is lost; repeat the command to finish it.`,
    ),
  );
}

async function unrecordedTip(root: string, run: Run): Promise<string | undefined> {
  const tip = await checkpointTip(root, run.id).catch(
    failingAs("checkpoint_unreadable", (cause) => `Git cannot read the Run's ref: ${cause}.`),
  );
  return run.checkpoints.some(({ event }) => event.commit === tip) ? undefined : tip;
}

export const unrecordedCheckpointWarning = (commit: string): string =>
  `The Run's ref has a later checkpoint, which its journal does not name. To write its files over this worktree's: git restore --source=${shortCommit(commit)} :/`;

function findCheckpoint(run: Run, from: string, unrecorded: string | undefined): Checkpoint {
  const all = run.checkpoints;
  const found = all.findLast(({ event }) => event.commit.startsWith(from));
  if (found) return found.event;
  const latest = all.slice(-MAX_NAMED).map(({ at, event }) => `${shortCommit(event.commit)} (${at})`);
  const message =
    all.length === 0
      ? `Run ${run.id} has no checkpoint. Without --restore it moves, and its files do not.`
      : `Run ${run.id} has no checkpoint ${escapeControls(from)}. Its latest: ${latest.reverse().join(", ")}.`;
  throw refuseRecovery(
    "checkpoint_not_found",
    unrecorded ? `${message} ${unrecordedCheckpointWarning(unrecorded)}` : message,
  );
}

async function baseMismatch(root: string, { base }: Checkpoint, head: string): Promise<SlipwayError> {
  const branch = base === null ? undefined : await freeBranchAt(root, base);
  // A branch's name may hold anything that a shell acts on.
  const isPlain = branch !== undefined && /^\w[\w./-]*$/.test(branch);
  const target = base === null ? "--orphan NEW-BRANCH" : isPlain ? branch : `--detach ${base}`;
  const [made, now] = [base ?? UNBORN, head].map((id) =>
    id === UNBORN ? "a branch with no commit" : shortCommit(id),
  );
  return refuseRecovery(
    "checkpoint_base_mismatch",
    `The checkpoint was made on ${made}, and ${root} is on ${now}. Run "git switch ${target}" there, and try again.`,
  );
}
