// An observation is stored as what differs from the last, so that a long Run in a dirty tree stays small.
import type { Snapshot } from "../protocol/snapshot.ts";
import type { SnapshotDelta } from "./events.ts";

function sameFields<T extends object>(a: T | undefined, b: T): boolean {
  return a !== undefined && (Object.keys({ ...a, ...b }) as (keyof T)[]).every((key) => a[key] === b[key]);
}

export function wholeSnapshot({ totals, paths }: Snapshot): SnapshotDelta {
  return { totals, paths: [...paths.values()], cleared: [] };
}

/** Undefined if nothing differs. */
export function snapshotDelta(before: Snapshot, after: Snapshot): SnapshotDelta | undefined {
  if (sameFields(before.totals, after.totals)) return undefined;
  return {
    totals: after.totals,
    paths: [...after.paths.values()].filter((entry) => !sameFields(before.paths.get(entry.path), entry)),
    cleared: [...before.paths.keys()].filter((path) => !after.paths.has(path)),
  };
}

/** Updates `paths`, which belongs to the previous observation, in place, and returns a snapshot that shares it. */
export function applyDelta(delta: SnapshotDelta, paths: Snapshot["paths"] = new Map()): Snapshot {
  for (const path of delta.cleared) paths.delete(path);
  for (const entry of delta.paths) paths.set(entry.path, entry);
  return { totals: delta.totals, paths };
}
