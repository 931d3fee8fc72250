// Puts an archive in place whole or not at all: it is built aside, synced, and renamed.
import { constants, fsyncSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repository } from "../../engine/repository.ts";
import { GitError, git } from "../../git/git.ts";
import { type Disk, whenLocked } from "../../platform/disk.ts";
import { openDescriptor } from "../../platform/files.ts";
import { isSystemError } from "../../platform/system-error.ts";
import { ARCHIVES, JOURNAL_FILE } from "../../query/archives.ts";
import { type AskConsent, requireConsent } from "../consent.ts";
import { refuse } from "../errors.ts";
import { type ArchivePlan, type DeclaredDocument, DRAFTS, planArchive, setAside } from "./plan.ts";

/** `ignored` says whether Git ignores the archive's folder. */
export async function archiveRun(
  repository: Repository,
  id: string,
  ask: AskConsent,
): Promise<ArchivePlan & { ignored: boolean }> {
  const root = repository.workspace.worktree_root;
  const plan = await planArchive(repository, id);
  const { folder, files, parts, declared } = plan;
  if (!plan.isUpToDate) {
    const warnings = declared.flatMap((file) => warningAbout(file, files.has(file.name)));
    await requireConsent(
      { runId: id, destination: `written to ${folder}/, for you to commit`, parts, warnings },
      ask,
    );
  }
  // Even with nothing to write, this clears away what an interrupted command left.
  await writeArchive(repository.disk, root, plan);
  return { ...plan, ignored: await isIgnored(root, folder) };
}

function warningAbout({ path, role, status, content }: DeclaredDocument, isArchived: boolean): string[] {
  if (status === "same") return [];
  const state =
    status === "changed" ? "has changed since the Run last saw it" : `cannot be copied (${status})`;
  const outcome = content
    ? "is archived as it is now"
    : isArchived
      ? "its earlier copy stays"
      : "is left out";
  return [`The ${role} ${path} ${state}, and ${outcome}.`];
}

async function writeArchive(disk: Disk, root: string, plan: ArchivePlan): Promise<void> {
  try {
    mkdirSync(join(root, ARCHIVES), { recursive: true });
    await whenLocked(disk, join(root, ARCHIVES), "exclusive", (lock) => {
      using _ = lock;
      if (!plan.isUpToDate) swapIn(disk, root, plan);
      clearDrafts(disk, root, plan.run.id);
    });
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const message = `The archive could not be written: ${error.message}. The Run is untouched; repeat the command to finish.`;
    throw refuse("archive_failed", message);
  }
}

function swapIn(disk: Disk, root: string, { run, folder, files, replaces }: ArchivePlan): void {
  const [draft, old] = [join(root, DRAFTS, run.id), join(root, setAside(run.id))];
  mkdirSync(join(root, DRAFTS), { recursive: true });
  disk.remove(join(root, DRAFTS, ".gitignore"));
  writeFileSync(join(root, DRAFTS, ".gitignore"), "*\n");
  disk.remove(draft);

  const directories = new Set([draft]);
  for (const [name, pieces] of files) {
    const path = join(draft, name);
    mkdirSync(dirname(path), { recursive: true });
    writePieces(path, pieces);
    for (let parent = dirname(path); !directories.has(parent); parent = dirname(parent))
      directories.add(parent);
  }
  for (const directory of directories) disk.syncDirectory(directory);

  // No system renames a directory over one that has files in it.
  for (const earlier of replaces) {
    disk.remove(old);
    disk.rename(join(root, earlier), old);
  }
  disk.rename(draft, join(root, folder));
  disk.syncDirectory(join(root, ARCHIVES));
}

/** With the modes of any file in the worktree, where `Disk` would make it the owner's alone. */
function writePieces(path: string, pieces: Buffer[]): void {
  using file = openDescriptor(path, constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC);
  for (const piece of pieces) writeFileSync(file.fd, piece);
  fsyncSync(file.fd);
}

/** Keeps the archive that an interrupted `archive` of another Run set aside, since repeating that command needs it. */
function clearDrafts(disk: Disk, root: string, runId: string): void {
  const drafts = join(root, DRAFTS);
  if (disk.kind(drafts) === "missing") return;
  disk.remove(join(root, setAside(runId)));
  if (!disk.list(drafts).some((name) => name.endsWith(".old"))) disk.remove(drafts);
}

/** A rule that ignores the folder itself, or one above it, is beyond the reach of the folder's own `.gitignore`. */
function isIgnored(root: string, folder: string): Promise<boolean> {
  return git(root, ["check-ignore", "--quiet", "--no-index", `${folder}/${JOURNAL_FILE}`]).then(
    () => true,
    (error) => {
      if (error instanceof GitError) return false;
      throw error;
    },
  );
}
