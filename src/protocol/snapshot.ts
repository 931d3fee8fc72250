// What was seen of a worktree and of single files, and how two such observations compare.
import type { FINGERPRINT_KINDS, PATH_OBSERVATIONS } from "./vocabulary.ts";

/** One dirty path. Its content is never kept. */
export interface PathEntry {
  path: string;
  category: string;
  state: string;
  observation: (typeof PATH_OBSERVATIONS)[number];
  size?: number;
  /** Decimal digits, since the value is past what a double holds. */
  modified_unix_nano?: string;
  content_sha256?: string;
  content_fingerprint_kind?: (typeof FINGERPRINT_KINDS)[number];
  /**
   * Not part of the protocol. It changes with any edit to a path whose content `content_sha256` does not cover in full.
   */
  stamp?: string;
}

export interface SnapshotTotals {
  head: string;
  index_fingerprint: string;
  status_fingerprint: string;
  snapshot_hash: string;
  path_count: number;
  path_fingerprint: string;
  details_truncated: boolean;
  content_observation_complete: boolean;
  content_bytes_hashed: number;
  content_byte_limit_exceeded: boolean;
  content_deadline_exceeded: boolean;
  // The remaining fields are not part of the protocol. Both digests cover every dirty path, listed or not. They are
  // empty in the Go tool's snapshots.
  /**
   * A digest of each file's content if that was hashed in full, or else of its metadata. Touching a small file does not
   * change it.
   */
  content_digest: string;
  /** Of sizes and times only, so it does not depend on how much was hashed before the deadline. */
  stat_digest: string;
  nested_limit_exceeded: boolean;
}

/** What Git and the files said about a worktree at one moment. */
export interface Snapshot {
  totals: SnapshotTotals;
  /** By path. Only the first few hundred when `details_truncated`. */
  paths: Map<string, PathEntry>;
}

/** A look at the worktree: what was seen, or why nothing was. */
export type Observation =
  | { snapshot: Snapshot; branch: string | null; error?: undefined }
  | { snapshot?: undefined; branch?: undefined; error: string };

export const UNBORN = "unborn";

export function hasChanged(earlier: Snapshot, later: Snapshot): boolean {
  const [before, after] = [earlier.totals, later.totals];
  if (before.head !== after.head) return true;
  if (before.index_fingerprint !== after.index_fingerprint) return true;
  if (before.status_fingerprint !== after.status_fingerprint) return true;
  if (before.content_digest === "") {
    if (before.path_fingerprint === after.path_fingerprint) return false;
    // Among unlisted paths, an edit cannot be told from a mere touch.
    return before.details_truncated || changedPaths(earlier, later).length > 0;
  }
  if (before.content_digest === after.content_digest) return false;
  const hashedAlike = !before.content_deadline_exceeded && !after.content_deadline_exceeded;
  return hashedAlike || before.stat_digest !== after.stat_digest;
}

/** The listed paths whose files differ. A change that was also committed in between is in neither list. */
export function changedPaths(before: Snapshot, after: Snapshot): string[] {
  const paths = new Set([...before.paths.keys(), ...after.paths.keys()]);
  return [...paths].filter((path) => {
    const [was, is] = [before.paths.get(path), after.paths.get(path)];
    // A path that a truncated list lacks may simply not have fitted.
    if (!was || !is) return !(was ? after : before).totals.details_truncated;
    const looksEdited = was.size !== is.size || was.modified_unix_nano !== is.modified_unix_nano;
    if (was.observation !== is.observation) return looksEdited;
    // The Go tool takes no stamps.
    if (was.stamp === undefined && is.stamp !== undefined)
      return looksEdited || was.content_sha256 !== is.content_sha256;
    return was.content_sha256 !== is.content_sha256 || was.stamp !== is.stamp;
  });
}

export const UNHASHED_REASONS = [
  "missing",
  "unreadable",
  "directory",
  "too_large",
  "outside_worktree",
] as const;

type UnhashedReason = (typeof UNHASHED_REASONS)[number];

/** The SHA-256 of a whole file, or why there is none. */
export interface FileHash {
  sha256: string | null;
  reason: UnhashedReason | null;
}

export interface HashedFile extends FileHash {
  path: string;
}

export const unhashed = (reason: UnhashedReason): FileHash => ({ sha256: null, reason });

/** What an observation knows of a path. A sample of a large file is not its hash. */
export function hashOf({
  observation,
  content_sha256,
}: Pick<PathEntry, "observation" | "content_sha256">): FileHash {
  switch (observation) {
    case "regular":
    case "symlink":
      return content_sha256 ? { sha256: content_sha256, reason: null } : unhashed("unreadable");
    case "oversize_sampled":
    case "content_unobserved":
      return unhashed("too_large");
    case "non_regular":
      return unhashed("directory");
    case "missing":
    case "unreadable":
      return unhashed(observation);
  }
}
