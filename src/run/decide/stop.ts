// Stops a Run, where it is or in order to move it to another worktree.
import { hasChanged, type Snapshot } from "../../protocol/snapshot.ts";
import type { EventOf, RunEvent } from "../events.ts";
import type { Run } from "../run.ts";
import { snapshotDelta } from "../snapshot-delta.ts";
import { alreadyEnded, voidCurrent } from "./common.ts";

export function decideStop(run: Run): RunEvent[] {
  if (run.state === "ended") throw alreadyEnded(run);
  // A host that crashed before reading our reply will ask again.
  if (run.state === "stopped") return [];
  return [...voidCurrent(run), { type: "run_stopped" }];
}

type Relocation = EventOf<"run_relocated">;

export type MoveReason = Relocation["reason"];

export interface Move extends Pick<Relocation, "workspace" | "mark" | "reason" | "arrival"> {
  /** The new worktree, after any restore. */
  snapshot: Snapshot;
}

/** Voiding the current Action also ends any permission that it had for a destructive operation. */
export function decideRelocate(run: Run, { snapshot, ...move }: Move): RunEvent[] {
  return [
    ...voidCurrent(run),
    ...(run.state === "stopped" ? [] : [{ type: "run_stopped" } as const]),
    {
      type: "run_relocated",
      ...move,
      changed: hasChanged(run.initialGit, snapshot),
      git: snapshotDelta(run.currentGit, snapshot),
    },
  ];
}
