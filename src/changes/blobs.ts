// Versions of files that no look has read, rebuilt from Git's objects.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { blobId } from "../git/blob-id.ts";
import { type ByteString, toBytes } from "../git/file-names.ts";
import { GitError } from "../git/git.ts";
import { MAX_SNAPSHOT_BYTES } from "../snapshots/snapshots.ts";
import type { HardenedGit } from "./hardened-git.ts";
import { type SeenFile, unknownFile } from "./state.ts";
import type { FileMode, WorktreeFiles } from "./worktree-files.ts";

/** A file in a commit or in the index. */
export interface Blob {
  id: string;
  mode: FileMode;
}

export interface IndexedBlob extends Blob {
  /** Of the file in the worktree, when Git last found it clean. 0 if Git never looked. */
  size: number;
}

/** Up to this many paths are named to Git. For more, listing the whole index is faster. */
const MAX_PATHSPECS = 64;
const CONVERTING_ATTRIBUTES = ["text", "eol", "crlf", "ident", "working-tree-encoding"];
const MODES: Record<string, FileMode> = { "100644": "file", "100755": "executable", "120000": "symlink" };

/** Null for a submodule, and for the mode that stands for no file. */
export function blobOf(mode: string, id: string): Blob | null {
  const fileMode = MODES[mode];
  return fileMode ? { id, mode: fileMode } : null;
}

export const toCrlf = (bytes: Buffer): Buffer => toBytes(bytes.toString("latin1").replace(/\r?\n/g, "\r\n"));

/** The entries for `paths` in a copy of the index. */
export async function readIndex(
  git: HardenedGit,
  indexFile: string,
  paths: ByteString[],
): Promise<Map<ByteString, IndexedBlob>> {
  const entries = new Map<ByteString, IndexedBlob>();
  if (paths.length === 0) return entries;
  const canName = paths.length <= MAX_PATHSPECS && paths.every((path) => /^[ -~]+$/.test(path));
  const pathspecs = canName ? paths.map((path) => `:(literal)${path}`) : [];
  // Only `--debug` tells the sizes.
  const listing = await git.output(["ls-files", "-z", "-t", "--stage", "--debug", "--", ...pathspecs], {
    env: { GIT_INDEX_FILE: indexFile },
  });
  const wanted = new Set(paths);
  const pattern = /(\S) (\d+) ([0-9a-f]+) \d\t([^\0]+)\0(?: {2}.*\n)*? {2}size: (\d+).*\n/g;
  for (const [, tag, mode = "", id = "", path = "", size] of listing.matchAll(pattern)) {
    // A file outside a sparse checkout is in the index, but was not in the worktree.
    const blob = wanted.has(path) && tag !== "S" ? blobOf(mode, id) : null;
    if (blob) entries.set(path, { ...blob, size: Number(size) });
  }
  return entries;
}

/**
 * The exact bytes that clean files had in the worktree. Converting line ends changes a file's size, so the size in
 * the index tells whether they were the blob's or all CRLF. Anything else is a gap.
 */
export async function rebuildCleanFiles(
  git: HardenedGit,
  files: WorktreeFiles,
  entries: Map<ByteString, IndexedBlob>,
): Promise<Map<ByteString, SeenFile>> {
  const versions = new Map<ByteString, SeenFile>();
  const unsized = [...entries].filter(([, { size }]) => size === 0).map(([path]) => path);
  const convertible = await mayBeConverted(git, unsized);
  const small = [...entries].filter(([, { size }]) => size <= MAX_SNAPSHOT_BYTES);
  const byId = Map.groupBy(small, ([, { id }]) => id);
  await readBlobs(git, files, [...byId.keys()], (id, blob) => {
    for (const [path, { mode, size }] of byId.get(id) ?? []) {
      const isAsBlob = size === blob.length || (size === 0 && !convertible.has(path));
      const bytes = isAsBlob ? blob : toCrlf(blob);
      versions.set(
        path,
        isAsBlob || bytes.length === size ? files.fromBytes(bytes, mode) : unknownFile(mode, "converted"),
      );
    }
  });
  for (const [path, { mode, size }] of entries) {
    const reason =
      size > MAX_SNAPSHOT_BYTES ? "too_large" : files.isOutOfTime ? "deadline" : "missing_object";
    if (!versions.has(path)) versions.set(path, unknownFile(mode, reason));
  }
  return versions;
}

async function mayBeConverted(git: HardenedGit, paths: ByteString[]): Promise<Set<ByteString>> {
  if (paths.length === 0 || git.isOn("core.autocrlf")) return new Set(paths);
  const input = toBytes(paths.map((path) => `${path}\0`).join(""));
  const fields = await git.records(["check-attr", "-z", "--stdin", ...CONVERTING_ATTRIBUTES], { input });
  return new Set(
    fields.filter((_, index) => index % 3 === 0 && !/^(unspecified|unset)$/.test(fields[index + 2] ?? "")),
  );
}

/** Holds one blob in memory at a time. It passes over those that are missing or too large, and stops at the deadline. */
export async function readBlobs(
  git: HardenedGit,
  files: WorktreeFiles,
  ids: string[],
  onBlob: (id: string, bytes: Buffer) => void,
): Promise<void> {
  if (ids.length === 0) return;
  let header = "";
  /** `left` counts the line feed that follows the content. */
  let object: { id: string; left: number; pieces: Uint8Array[] | undefined } | undefined;

  function onStdout(chunk: Uint8Array): void {
    for (let offset = 0; offset < chunk.length && !files.isOutOfTime; ) {
      if (object) {
        const piece = chunk.subarray(offset, offset + object.left);
        object.pieces?.push(piece);
        object.left -= piece.length;
        offset += piece.length;
        if (object.left > 0) return;
        if (object.pieces) onBlob(object.id, Buffer.concat(object.pieces).subarray(0, -1));
        object = undefined;
        continue;
      }
      const feed = chunk.indexOf(0x0a, offset);
      header += Buffer.from(chunk.subarray(offset, feed < 0 ? undefined : feed)).toString("latin1");
      if (feed < 0) return;
      const [id = "", , size] = header.split(" ");
      if (size !== undefined)
        object = { id, left: Number(size) + 1, pieces: Number(size) > MAX_SNAPSHOT_BYTES ? undefined : [] };
      header = "";
      offset = feed + 1;
    }
  }

  await unlessGitFails(
    git.stream(["cat-file", "--batch", "--buffer"], { input: `${ids.join("\n")}\n`, onStdout }),
  );
}

/** Those of `paths` whose present content Git already had as an object before `since`. */
export async function takenFromGit(
  git: HardenedGit,
  files: WorktreeFiles,
  paths: ByteString[],
  { since, idLength }: { since: number; idLength: number },
): Promise<Set<ByteString>> {
  const pathsById = new Map<string, ByteString[]>();
  for (const path of paths) {
    const bytes = files.isOutOfTime ? undefined : files.bytes(path);
    if (!bytes?.length) continue;
    const forms = bytes.includes("\r\n")
      ? [bytes, toBytes(bytes.toString("latin1").replaceAll("\r\n", "\n"))]
      : [bytes];
    for (const form of forms) {
      const id = blobId(form, idLength);
      if (!pathsById.has(id)) pathsById.set(id, []);
      pathsById.get(id)?.push(path);
    }
  }
  // `git add` makes an object of new content too, but as a loose file that is younger than the last look.
  const ids = [...pathsById.keys()].filter((id) => {
    const stats = lstatSync(join(git.location.commonDir, "objects", id.slice(0, 2), id.slice(2)), {
      throwIfNoEntry: false,
    });
    return !stats || (stats.birthtimeMs || stats.mtimeMs) < since;
  });
  if (ids.length === 0) return new Set();
  const found = await unlessGitFails(
    git.output(["cat-file", "--batch-check", "--buffer"], { input: `${ids.join("\n")}\n` }),
  );
  return new Set(
    [...(found ?? "").matchAll(/^(\w+) blob /gm)].flatMap(([, id = ""]) => pathsById.get(id) ?? []),
  );
}

/** In a partial clone, Git fails on an object that it may not fetch. The rest of the look is still worth having. */
async function unlessGitFails<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}
