// The other copies of a Run's journal that this clone has without asking any remote.
import type { Repository } from "../engine/repository.ts";
import { archivedJournal, JOURNAL_FILE, listArchives } from "../query/archives.ts";
import { mirrorsOfRun } from "./remote/refs.ts";
import { contentOf, readRefFiles } from "./remote/run-commit.ts";

interface SpareJournal {
  /** A path or a ref. */
  name: string;
  bytes: Buffer;
}

/** They are not verified: a repair takes the records that do verify even from a damaged copy. */
export async function spareJournals({ workspace }: Repository, runId: string): Promise<SpareJournal[]> {
  const root = workspace.worktree_root;
  const found = listArchives(root, (id) => id === runId).map(({ folder }) => ({
    name: `${folder}/${JOURNAL_FILE}`,
    bytes: archivedJournal(root, folder),
  }));
  for await (const [{ name }, files] of readRefFiles(root, await mirrorsOfRun(root, runId)))
    found.push({ name, bytes: typeof files === "string" ? undefined : contentOf(files, JOURNAL_FILE) });
  return found.flatMap(({ name, bytes }) => (bytes ? [{ name, bytes }] : []));
}
