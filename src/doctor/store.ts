// The store as a directory: what else is in it, who can read it, whether it can grow, and how durable it is.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { requireWritable } from "../platform/files.ts";
import { isOwnerOnly, type Storage } from "../platform/storage-probe.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import { sortedSet } from "../protocol/text.ts";
import { writeAccessRemedy } from "../store/failures.ts";
import type { StorePaths } from "../store/kind.ts";
import { checksNamed, type DoctorCheck, someOf } from "./check.ts";

/** All that this slipway keeps in the store. docs/journal.md describes each. */
const OWN_NAMES = [
  "runs",
  "conversations",
  "snapshots",
  "worktrees",
  "undo",
  "checks",
  "pruned",
  "redacted",
  "hook-faults",
  "index",
];
const LEGACY_NAMES = ["runtime", "cache", "scope-root", "scopes", "locks", "processes", "repair-backups"];

export function checkResidue({ store }: StorePaths): DoctorCheck[] {
  const { warning } = checksNamed("legacy_runstore");
  const unknown = (detail: string) => warning("legacy_unknown_residue", detail);
  try {
    const stats = lstatSync(store, { throwIfNoEntry: false });
    if (!stats) return [];
    if (!stats.isDirectory())
      return [
        unknown(`${store} is a symlink or not a directory. Move it away; the next Run creates the store.`),
      ];
    return sortedSet(readdirSync(store))
      .filter((name) => !OWN_NAMES.includes(name))
      .map((name) => {
        const advice = `${join(store, name)} is no part of any Run, and is never opened. Stop any older slipway process, back it up, then delete it by hand.`;
        return LEGACY_NAMES.includes(name)
          ? warning(`legacy_${name.replace("-", "_")}_residue`, advice)
          : unknown(advice);
      });
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return [unknown(`${store} cannot be inspected (${error.code}). Check who owns it.`)];
  }
}

export function checkAccess({ store }: StorePaths, { directory }: Storage): DoctorCheck {
  const { ok, error } = checksNamed("runstore access");
  try {
    requireWritable(directory);
    return ok("runstore_writable", `${store} can be written by this process.`);
  } catch (cause) {
    if (!isSystemError(cause)) throw cause;
    return error(
      "runstore_read_only",
      `${directory} cannot be written (${cause.code}). ${writeAccessRemedy(store)}`,
    );
  }
}

export function checkModes({ store, runs }: StorePaths): DoctorCheck {
  const { ok, warning } = checksNamed("runstore modes");
  // A store made by hand for a sandbox holds nothing yet, and its first Run makes it private.
  const open = existsSync(runs) ? [...(isOwnerOnly(store) ? [] : [store]), ...openToOthers(runs)] : [];
  if (open.length === 0) return ok("runstore_private", "No Run is open to other users.");
  return warning(
    "runstore_not_private",
    `Not for their owner alone: ${someOf(open)}. Journals hold goals and answers, so take away the access of other users (chmod go-rwx).`,
  );
}

function* openToOthers(path: string): Generator<string> {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return;
    if (!isOwnerOnly(path)) yield path;
    if (!stats.isDirectory()) return;
    for (const name of sortedSet(readdirSync(path))) yield* openToOthers(join(path, name));
  } catch (error) {
    // It has just gone, or is closed even to us, which the check of the journals reports.
    if (!hasCode(error, "ENOENT", "ENOTDIR", "EACCES")) throw error;
  }
}

const MIB = 1024 * 1024;
/** Room for several of the largest records. */
const ENOUGH_SPACE = 64 * MIB;

export function checkSpace({ freeBytes, directory }: Storage): DoctorCheck {
  const { ok, warning } = checksNamed("runstore space");
  if (freeBytes === null)
    return warning(
      "runstore_space_unknown",
      `The free space under ${directory} could not be read. Check it by hand.`,
    );
  const mebibytes = Math.floor(freeBytes / MIB);
  const free = mebibytes < 1024 ? `${mebibytes} MiB` : `${Math.floor(mebibytes / 1024)} GiB`;
  if (freeBytes >= ENOUGH_SPACE) return ok("runstore_space_ok", `${free} free.`);
  return warning(
    "runstore_space_low",
    `Only ${free} is free. On a full disk a command fails and loses nothing recorded before it. Free some space.`,
  );
}

const MOVE = "Keep the repository on a local disk";

/** What a power cut could take from the store, judged from what its disk was seen to do. */
export function checkDurability(storage: Storage): DoctorCheck {
  const { ok, warning, error } = checksNamed("runstore durability");
  const { filesystem, lock, fileSync, directorySync, promise } = storage;
  const place = `The store is on ${filesystem?.name ?? "a filesystem that could not be identified"}`;
  const unverified = (doubt: string) =>
    warning(
      "runstore_sync_unverified",
      `${place}. ${doubt}, so a power cut could lose acknowledged records. ${MOVE} to be sure.`,
    );

  if (lock.result !== "ok")
    return error(
      "runstore_lock_failed",
      `${place}, and cannot be locked: ${lock.reason}. No Run can be read or changed without the lock. ${MOVE}.`,
    );
  if (filesystem?.kind === "memory")
    return warning(
      "runstore_in_memory",
      `${place}, which is memory. Runs survive a killed process, but a restart or a power cut loses them all. ${MOVE}.`,
    );
  for (const [what, sync] of Object.entries({ file: fileSync, directory: directorySync })) {
    if (sync.result === "failed")
      return warning(
        "runstore_sync_failed",
        `${place}, where a ${what} sync failed: ${sync.reason}. slipway acknowledges nothing that it cannot sync, and a power cut could lose whatever was written lately. Check the disk, or move the repository to another.`,
      );
  }
  if (filesystem?.unsafeOption)
    return warning(
      "runstore_flush_disabled",
      `${place}, mounted with ${filesystem.unsafeOption}, so a sync does not reach the device and a power cut could lose acknowledged records. Mount it without that option.`,
    );
  if (filesystem?.kind !== "local") return unverified(DOUBTS[filesystem?.kind ?? "unknown"]);
  if (fileSync.result === "untried") return unverified(`A file sync could not be tried (${fileSync.reason})`);
  if (promise === "drive_cache")
    return unverified("It refuses a full flush, and a plain sync leaves data in the drive's own cache");

  if (promise === "file_fsync_only")
    return {
      ...warning(
        "runstore_durability_limited",
        `${place}. The lock and a file sync succeeded, but this system cannot sync a directory. A power cut keeps acknowledged records, but could lose a Run or a chapter created just before it. After one, run slipway doctor again.`,
      ),
      durability: {
        level: "file_fsync_only",
        file_sync: true,
        directory_sync: false,
        limitation: "directory_fsync_unsupported",
      },
    };
  if (directorySync.result === "untried")
    return unverified(`A directory sync could not be tried (${directorySync.reason})`);
  return {
    ...ok(
      "runstore_durability_full",
      `${place}. The lock, a file sync and a directory sync all succeeded. If the drive honours a flush, a power cut can lose only a command that had not yet replied.`,
    ),
    durability: { level: "file_and_directory_fsync", file_sync: true, directory_sync: true },
  };
}

const DOUBTS = {
  network:
    "It is a network filesystem: slipway cannot know whether the server's disk honours a sync, or whether the lock keeps other machines out",
  fuse: "It is a FUSE filesystem: slipway cannot know whether the program behind it honours a sync or the lock",
  shared_folder:
    "It is a folder shared with a host machine: slipway cannot know whether a sync reaches that machine's disk, or whether the lock keeps its processes out",
  unknown: "slipway does not know what a sync means there",
};
