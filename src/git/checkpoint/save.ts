// Uncommitted work as a Git tree. Files are stored as they are on disk: `git add` would pass them
// through filters and line-end conversion, which do not always give the same bytes back.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { together } from "../../platform/process.ts";
import { fileType, type RawFiles, rawFiles } from "../../platform/raw-files.ts";
import { hasCode } from "../../platform/system-error.ts";
import { UNBORN } from "../../protocol/snapshot.ts";
import type { WorkspaceIdentity } from "../../protocol/workspace.ts";
import { type ByteString, toByteString, toBytes, toText } from "../file-names.ts";
import type { DirtyPath } from "../status.ts";
import {
  locate,
  lstatIfPresent,
  MAX_FILE,
  MODE,
  OWNER_EXECUTE,
  plumb,
  readTreeInto,
  scratchDirectory,
  uncommittedWork,
} from "./work.ts";

type Omission = "too_large" | "repository" | "special_file" | "unreadable";

interface KeptFile {
  path: ByteString;
  mode: string;
  size: number;
  linkTarget?: Buffer;
}

/** What a checkpoint of the worktree would hold. */
export interface Inventory {
  base: string | null;
  kept: KeptFile[];
  deleted: ByteString[];
  leftOut: { path: string; reason: Omission }[];
}

/** Reads no file's content, and writes nothing. */
export async function takeInventory(workspace: WorkspaceIdentity): Promise<Inventory> {
  const [{ head, paths }, files] = await Promise.all([uncommittedWork(workspace), rawFiles()]);
  const inventory: Inventory = { base: head === UNBORN ? null : head, kept: [], deleted: [], leftOut: [] };
  for (const dirty of paths) {
    const found = classify(files, locate(workspace.worktree_root, dirty.path), dirty);
    if (found === "deleted") inventory.deleted.push(dirty.path);
    else if (typeof found === "string") inventory.leftOut.push({ path: toText(dirty.path), reason: found });
    else inventory.kept.push(found);
  }
  return inventory;
}

function classify(files: RawFiles, absolute: Buffer, dirty: DirtyPath): KeptFile | Omission | "deleted" {
  // A file may be there all the same: one that was taken out of the index and is now ignored.
  if (dirty.isGone && dirty.category !== "unmerged") return "deleted";
  try {
    const stat = lstatIfPresent(files, absolute);
    if (!stat) return "deleted";
    const { path, worktreeMode } = dirty;
    const type = fileType(stat);
    if (type === "symlink")
      return { path, mode: MODE.link, size: stat.size, linkTarget: files.readLink(absolute) };
    if (type !== "file") return type === "directory" ? "repository" : "special_file";
    if (stat.size > MAX_FILE) return "too_large";
    files.open(absolute)[Symbol.dispose]();
    // Git's own word comes first, since it knows when the file system keeps no modes or links.
    const known = [MODE.file, MODE.program, MODE.link].find((mode) => mode === worktreeMode);
    return { path, mode: known ?? (stat.mode & OWNER_EXECUTE ? MODE.program : MODE.file), size: stat.size };
  } catch (error) {
    if (hasCode(error, "EACCES", "EPERM")) return "unreadable";
    throw error;
  }
}

/** Adds the objects to the repository, and returns the tree's ID. */
export async function writeTree(root: string, { base, kept, deleted }: Inventory): Promise<string> {
  using scratch = scratchDirectory();
  const { env } = scratch;
  const [blobs] = await together([
    writeBlobs(root, kept, scratch.path),
    base && readTreeInto(env, root, base),
  ]);
  // With no commit there is nothing to delete, and no ID from which to learn the length of one.
  const removals = base === null ? [] : deleted.map((path) => `0 ${"0".repeat(base.length)}\t${path}\0`);
  const additions = kept.map(({ path, mode }, index) => `${mode} ${blobs[index]}\t${path}\0`);
  const input = toBytes([...removals, ...additions].join(""));
  await plumb(root, ["update-index", "-z", "--index-info"], { env, input });
  // Or a partial clone would fetch every blob that it lacks.
  return (await plumb(root, ["write-tree", "--missing-ok"], { env })).trim();
}

async function writeBlobs(root: string, kept: KeptFile[], scratch: string): Promise<string[]> {
  const sources = kept.map(({ path, linkTarget }, index) => {
    if (!linkTarget) return path;
    // `hash-object` follows a link, so it is given a file that holds the link's text.
    const standIn = join(scratch, `link-${index}`);
    writeFileSync(standIn, linkTarget);
    return toByteString(standIn);
  });
  const input = toBytes(sources.map((path) => `${quoted(path)}\n`).join(""));
  return (await plumb(root, ["hash-object", "-w", "--no-filters", "--stdin-paths"], { input })).split("\n");
}

/** `--stdin-paths` has no `-z`, but reads C strings. */
const quoted = (path: ByteString): string =>
  `"${path.replace(/["\\\n\r]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
