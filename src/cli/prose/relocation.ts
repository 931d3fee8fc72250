// What `relocate` and `checkpoint` tell a person.

import { escapeControls, plural } from "../../protocol/text.ts";
import { OMISSIONS, type Saved } from "../../recovery/checkpoint.ts";
import type { RelocationPlan } from "../../recovery/relocate.ts";
import { unrecordedWords } from "../../recovery/restore.ts";
import { type Checkpoint, lastCheckpoint, shortCommit } from "../../run/checkpoints.ts";
import type { Context } from "../command.ts";
import { type Screen, textLine } from "../screen.ts";
import { type Field, fieldLines } from "./fields.ts";
import { rootFlag, runNextLines, shellCommand } from "./next.ts";

const leftOutField = ({ left_out }: Checkpoint): Field => [
  "Left out",
  left_out.map(({ path, reason }) => `${escapeControls(path)}: ${OMISSIONS[reason]}`).join("\n"),
];

export function describeCheckpoint({ run, checkpoint, isNew, ref }: Saved, screen: Screen): string {
  const { commit, base, path_count } = checkpoint;
  const name = `${screen.strong(shortCommit(commit))} of Run ${screen.id(run.id)}`;
  return [
    isNew ? `Saved checkpoint ${name}` : `Nothing has changed since checkpoint ${name}`,
    ...fieldLines(screen, [
      ["Holds", `${plural(path_count, "changed path")}${base ? `, on top of ${shortCommit(base)}` : ""}`],
      ["Ref", ref],
      leftOutField(checkpoint),
    ]),
  ].join("\n");
}

export function describeRelocation(
  plan: RelocationPlan,
  isDryRun: boolean,
  screen: Screen,
  where: Pick<Context, "root">,
): string {
  const { run, from, target, reason, restore } = plan;
  const to = target.workspace.worktree_root;
  const name = `${screen.strong(`Run ${screen.id(run.id)}`)} (${textLine(run.slug)})`;
  const stays = run.state === "ended" ? "has ended, and does not move" : "is already in this worktree";
  const moves = isDryRun ? "would move, and be stopped" : "has moved, and is stopped";
  const unused = reason && !restore ? lastCheckpoint(run)?.event : undefined;
  const root = rootFlag(where, to);
  const bringBack = shellCommand(["slipway", "relocate", screen.id(run.id), "--restore", ...root]);

  const fields: Field[] = [
    [
      "From",
      reason && escapeControls(from.worktree_root) + (reason === "fetched" ? " (in another clone)" : ""),
    ],
    [reason ? "To" : "In", escapeControls(to)],
  ];
  if (restore) {
    const { checkpoint, edits } = restore;
    const counts = `${plural(edits.writes.length, "file")} ${isDryRun ? "to write" : "written"}, ${edits.deletions.length} ${isDryRun ? "to delete" : "deleted"}`;
    fields.push(
      ["Restore", `Checkpoint ${shortCommit(checkpoint.commit)}: ${counts}`],
      leftOutField(checkpoint),
      ["Warning", restore.unrecorded && unrecordedWords(restore.unrecorded)],
    );
  }
  if (reason && !isDryRun)
    fields.push(["Tree", `${run.treeChanged ? "Differs from" : "The same as at"} the start of the Run`]);
  if (!plan.isSameRepository)
    fields.push(["Warning", "Git cannot confirm that the Run began in this repository."]);
  if (unused && !isDryRun)
    fields.push([
      "Warning",
      `Checkpoint ${shortCommit(unused.commit)} was not restored. To have its work back, do this before you resume:\n${bringBack}`,
    ]);

  const next = isDryRun
    ? ["Nothing was changed."]
    : runNextLines(run, where, run.state === "active" ? 1 : undefined);
  return [
    `${name} ${reason ? moves : stays}`,
    ...fieldLines(screen, fields),
    ...(next.length > 0 ? ["", ...next] : []),
  ].join("\n");
}
