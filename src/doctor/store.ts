// The store as a directory: what else is in it, who can read it, and whether it can grow.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { requireWritable } from "../platform/files.ts";
import type { Storage } from "../platform/storage-probe.ts";
import { isOwnerOnly } from "../platform/storage-probe.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import { sortedSet } from "../protocol/text.ts";
import { writeAccessRemedy } from "../store/failures.ts";
import type { StorePaths } from "../store/kind.ts";
import { type Check, checksNamed, someOf } from "./check.ts";

const LEGACY_NAMES = ["runtime", "cache", "scope-root", "scopes", "locks", "processes", "repair-backups"];

export function checkResidue({ store }: StorePaths): Check[] {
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
      .filter((name) => name !== "runs")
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

export function checkAccess({ store }: StorePaths, { directory }: Storage): Check {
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

export function checkModes({ store, runs }: StorePaths): Check {
  const { ok, warning } = checksNamed("runstore modes");
  // A store made by hand for a sandbox holds nothing yet, and its first Run closes it.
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

export function checkSpace({ freeBytes, directory }: Storage): Check {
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
