// What the reports are functions of. Nothing here says where it was read from: a store, an archive or a remote.
import type { HashedFile } from "../protocol/file-hash.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import type { Tree } from "../run/events/audit.ts";
import type { RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";

export type Records = readonly { at: string; events: readonly RunEvent[] }[];

/** As much of a Run as could be trusted, and what is wrong with the rest. */
export interface Subject {
  id: string;
  history:
    | {
        run: Run;
        records: Records;
        /** Undefined for a Run in the Go tool's format, which has no chain. */
        journal: { head: { sequence: number; hash: string }; torn: boolean; removals: unknown[] } | undefined;
      }
    | undefined;
  damage: { line: number; message: string; isNewer: boolean } | undefined;
  materials: { checked: number; problems: string[] };
}

/** The Run's worktree as it is now. */
export interface Today {
  /** What its checks are held against, unless it has ended. */
  tree: Tree | null;
  snapshot: Snapshot | undefined;
  /** Each output, once as Git sees it and once with symlinks followed. */
  files: HashedFile[];
}
