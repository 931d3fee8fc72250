// For a decision that depends on what other Runs have recorded.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Lock } from "../platform/disk.ts";
import { whenLocked } from "../platform/durable.ts";
import { nativeDisk } from "../platform/native-disk.ts";
import { RUNS } from "./kind.ts";
import { journalPaths, storePaths } from "./paths.ts";

/** Some filesystems round a modification time down by this much. */
export const MTIME_SLACK_MS = 2000;

/** Excludes only others who take it. Take it before any Run's own lock, never after. */
export const lockAcrossRuns = (commonDir: string): Promise<Lock> =>
  whenLocked(nativeDisk(), storePaths(commonDir).store, "exclusive", (lock) => lock);

/** Those of `ids` whose journals may have been written at `time` or later. */
export function writtenSince(commonDir: string, ids: string[], time: number): string[] {
  const { runs } = storePaths(commonDir);
  return ids.filter((id) => {
    const stats = statSync(journalPaths(RUNS, join(runs, id)).journal, { throwIfNoEntry: false });
    return stats !== undefined && stats.mtimeMs >= time - MTIME_SLACK_MS;
  });
}
