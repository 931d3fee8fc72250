// What Git says of a worktree at one moment: HEAD, the paths that differ from it, and the index.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { type ByteString, toText } from "../git/file-names.ts";
import { GitError } from "../git/git.ts";
import type { HardenedGit } from "./hardened-git.ts";

const STATUS = [
  "status",
  "--porcelain=v2",
  "-z",
  "--branch",
  "--no-ahead-behind",
  "--no-renames",
  "--untracked-files=all",
  // Names an ignored directory without entering it.
  "--ignored=matching",
  // Any other setting runs Git inside each submodule, under that submodule's configuration.
  "--ignore-submodules=dirty",
];

/** How many fields precede the path, by the type of record. */
const FIELDS: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

export interface WorktreeStatus {
  head: string | null;
  branch: string | null;
  /** Files that differ from HEAD, the untracked ones among them. */
  dirty: Set<ByteString>;
  untracked: Set<ByteString>;
  /** A directory ends with a slash. */
  ignored: ByteString[];
  /** Nested repositories, and submodules that differ from HEAD. `state` changes when Git sees one change. */
  repositories: Map<ByteString, { reason: "submodule" | "nested_repository"; state: string }>;
}

export async function readStatus(git: HardenedGit): Promise<WorktreeStatus> {
  const status: WorktreeStatus = {
    head: null,
    branch: null,
    dirty: new Set(),
    untracked: new Set(),
    ignored: [],
    repositories: new Map(),
  };
  for (const record of await git.records(STATUS)) {
    if (record.startsWith("# ")) {
      const [, name, value = ""] = record.split(" ");
      if (name === "branch.oid" && value !== "(initial)") status.head = value;
      if (name === "branch.head" && value !== "(detached)") status.branch = toText(value);
      continue;
    }
    const count = FIELDS[record.charAt(0)];
    if (count === undefined) throw new GitError("git status printed a record of an unknown kind");
    const fields = record.split(" ", count);
    const state = fields.join(" ");
    const path = record.slice(state.length + 1);
    if (state === "!") status.ignored.push(path);
    else if (path.endsWith("/"))
      status.repositories.set(path.slice(0, -1), { reason: "nested_repository", state });
    else if (fields[2]?.startsWith("S")) status.repositories.set(path, { reason: "submodule", state });
    else status.dirty.add(path);
    if (state === "?") status.untracked.add(path);
  }
  return status;
}

/** The tracked files whose content in the worktree may be anything, whatever their blobs hold. */
export async function listFiltered(git: HardenedGit): Promise<ByteString[]> {
  if (git.filters.length === 0) return [];
  // Those for which the attribute is neither unspecified nor unset.
  return git.records(["ls-files", "-z", "--", ".", ":(exclude,attr:!filter)", ":(exclude,attr:-filter)"]);
}

/** Changes whenever the file does. Empty if there is none. */
export function signatureOf(directory: string, name: string): string {
  const stats = lstatSync(join(directory, name), { bigint: true, throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : "";
}

export const sizeOf = (directory: string, name: string): number | undefined =>
  lstatSync(join(directory, name), { throwIfNoEntry: false })?.size;
