// Applies recorded changes of one file to a version of it that may have other edits, by three-way merges.
import type { FileVersion } from "../conversation/events.ts";
import type { ByteString } from "../git/file-names.ts";
import { noteGarbage } from "../platform/runtime.ts";
import { sha256Hex } from "../platform/sha256.ts";
import type { Snapshots } from "../snapshots/snapshots.ts";

/** Content up to this much in all is kept after its first reading. */
const CACHE_BYTES = 32 * 1024 * 1024;

export interface Edit {
  before: FileVersion;
  after: FileVersion;
}

export interface PathEdit extends Edit {
  path: ByteString;
  /** For a file that was moved. */
  oldPath?: ByteString;
}

/** Why an edit does not apply. The first three say how the file differs from what the edit expects. */
export type Clash = "edited" | "deleted" | "exists" | "missing_snapshot";

/** Snapshots by digest, together with content that is in no snapshot yet, such as the result of a merge. */
export class Contents {
  readonly #snapshots: Pick<Snapshots, "read">;
  readonly #held = new Map<string, Buffer>();
  #room = CACHE_BYTES;

  constructor(snapshots: Pick<Snapshots, "read">) {
    this.#snapshots = snapshots;
  }

  /** Empty where there is no file. */
  of(version: FileVersion): Buffer | undefined {
    if (!version) return Buffer.alloc(0);
    if (version.sha256 === null) return undefined;
    const held = this.#held.get(version.sha256);
    if (held) return held;
    const bytes = this.#snapshots.read(version.sha256);
    noteGarbage(bytes?.length ?? 0);
    if (!bytes || bytes.length > this.#room) return bytes;
    this.#room -= bytes.length;
    // A copy, since a small result of zlib keeps its whole buffer alive.
    this.#held.set(version.sha256, Buffer.from(bytes));
    return bytes;
  }

  /** Returns its digest. */
  add(bytes: Buffer): string {
    const sha256 = sha256Hex(bytes);
    this.#held.set(sha256, bytes);
    return sha256;
  }
}

/** Content that is not known equals nothing. */
export const isSameVersion = (a: FileVersion, b: FileVersion): boolean =>
  a && b ? a.sha256 !== null && a.sha256 === b.sha256 && a.mode === b.mode : a === b;

export const reversed = <E extends Edit>(edits: E[]): E[] =>
  edits.map((edit) => ({ ...edit, before: edit.after, after: edit.before })).reverse();

/** Joins the edits that follow each other with nothing in between, and drops any that then changes nothing. */
export function joined(edits: Edit[]): Edit[] {
  const result: Edit[] = [];
  for (const { before, after } of edits) {
    const last = result.at(-1);
    if (last && isSameVersion(last.after, before)) last.after = after;
    else result.push({ before, after });
  }
  return result.filter(({ before, after }) => !isSameVersion(before, after));
}

/** `start` with `edits` applied in order. */
export async function replayEdits(
  start: FileVersion,
  edits: Edit[],
  contents: Contents,
): Promise<FileVersion | Clash> {
  const together = joined(edits);
  const result = await applyInOrder(start, together, contents);
  if (typeof result !== "string" || together.length === edits.length) return result;
  // Someone may have taken back the last of several edits by hand.
  const singly = await applyInOrder(start, edits, contents);
  return typeof singly === "string" ? result : singly;
}

async function applyInOrder(
  start: FileVersion,
  edits: Edit[],
  contents: Contents,
): Promise<FileVersion | Clash> {
  let version = start;
  for (const edit of edits) {
    const next = await applyEdit(version, edit, contents);
    if (typeof next === "string") return next;
    version = next;
  }
  return version;
}

async function applyEdit(
  current: FileVersion,
  { before, after }: Edit,
  contents: Contents,
): Promise<FileVersion | Clash> {
  if (isSameVersion(current, after)) return current;
  if (!current) return before ? "deleted" : after;
  if (!before)
    return current.sha256 === after?.sha256 && isLink(current) === isLink(after) ? current : "exists";
  if (!after) return isSameVersion(current, before) ? null : "edited";
  if ([current, before, after].some(isLink)) return isSameVersion(current, before) ? after : "edited";

  const mode = current.mode === before.mode ? after.mode : current.mode;
  // A version that comes from Git has no permissions, which is no reason to let everyone read the file.
  const permissions =
    (current.permissions === before.permissions && after.permissions) || current.permissions;
  if (current.sha256 === before.sha256) return { sha256: after.sha256, mode, permissions };
  if (after.sha256 === before.sha256 || after.sha256 === current.sha256)
    return { ...current, mode, permissions };

  const [ours, base, theirs] = [current, before, after].map((version) => contents.of(version));
  if (!ours || !base || !theirs) return "missing_snapshot";
  const merged = await (await import("../git/text-changes.ts")).mergeText(ours, base, theirs);
  return merged ? { sha256: contents.add(merged), mode, permissions } : "edited";
}

const isLink = (version: FileVersion): boolean => version?.mode === "symlink";
