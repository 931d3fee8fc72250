// Pending files hold events until the journal's next writer appends them. Writing one takes no lock and no sync, and
// this module imports almost nothing, so a process that has no time to append, such as a hook, can use it.
import { closeSync, lstatSync, lutimesSync, openSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A file's name has the time when it was written, in milliseconds, and a random part. */
const NAME = /^pending-(\d{13})-\w+\.(json|tmp)$/;
/** A `.tmp` file this old is taken to have been left by a process that died. */
const ABANDONED_MS = 60_000;

export interface PendingFile {
  name: string;
  path: string;
  at: string;
}

/** Throws if there is no such journal. If the disk is full, an incomplete file stays to show that something was lost. */
export function leavePending(journal: string, events: readonly unknown[]): void {
  const directory = dirname(journal);
  // Refuse a symlink at the journal's directory, at the folder of its kind, or at the store.
  for (const path of [directory, dirname(directory), dirname(dirname(directory))])
    if (!lstatSync(path).isDirectory()) throw new Error(`${path} is a symlink or not a directory`);

  const stem = join(directory, `pending-${Date.now()}-${Math.random().toString(36).slice(2).padEnd(8, "0")}`);
  const draft = openSync(`${stem}.tmp`, "wx", 0o600);
  try {
    writeFileSync(draft, JSON.stringify(events));
  } finally {
    closeSync(draft);
    renameSync(`${stem}.tmp`, `${stem}.json`);
    // Touch the journal, so that readers which watch its modification time, such as the index, notice the new events.
    lutimesSync(journal, new Date(), new Date());
  }
}

/** Oldest first. Each holds a JSON list of events, unless its writer failed. */
export function pendingFiles(directory: string): PendingFile[] {
  return readdirSync(directory)
    .sort()
    .flatMap((name) => {
      const [, time, ending] = NAME.exec(name) ?? [];
      if (!time || (ending === "tmp" && Date.now() - Number(time) < ABANDONED_MS)) return [];
      return { name, path: join(directory, name), at: new Date(Number(time)).toISOString() };
    });
}
