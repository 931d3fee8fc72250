// Events that wait beside a journal until its next writer appends them. Leaving some takes no lock and no sync, and
// this file loads next to nothing, so it also serves a process that has no time to append.
import { closeSync, lstatSync, lutimesSync, openSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** When it was left, in milliseconds, and a random part. */
const NAME = /^pending-(\d{13})-\w+\.(json|tmp)$/;
/** A draft of this age has no writer any more. */
const ABANDONED_MS = 60_000;

export interface PendingFile {
  name: string;
  path: string;
  at: string;
}

/** Throws if there is no such journal. If the disk is full, an incomplete file stays to show that something was lost. */
export function leavePending(journal: string, events: readonly unknown[]): void {
  const directory = dirname(journal);
  // The last two are the store and the folder of this kind of journal.
  for (const path of [directory, dirname(directory), dirname(dirname(directory))])
    if (!lstatSync(path).isDirectory()) throw new Error(`${path} is a symlink or not a directory`);

  const stem = join(directory, `pending-${Date.now()}-${Math.random().toString(36).slice(2).padEnd(8, "0")}`);
  const draft = openSync(`${stem}.tmp`, "wx", 0o600);
  try {
    writeFileSync(draft, JSON.stringify(events));
  } finally {
    closeSync(draft);
    renameSync(`${stem}.tmp`, `${stem}.json`);
    // Whoever watches the journal's times, as the index does, has something new to read.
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
