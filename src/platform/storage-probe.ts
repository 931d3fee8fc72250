// Finds out what a directory's storage can promise, by trying. It creates and changes nothing.
import { lstatSync, readdirSync, statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import { darwinFilesystem, openLibSystem } from "./darwin.ts";
import type { Disk } from "./disk.ts";
import { isDirectory, realPath } from "./files.ts";
import type { Filesystem } from "./filesystem.ts";
import { linuxFilesystem } from "./linux.ts";
import { nativeDisk } from "./native-disk.ts";
import { messageOf } from "./system-error.ts";
import { openAcls } from "./windows/acl.ts";
import { windowsFilesystem } from "./windows/disk.ts";
import { openKernel32 } from "./windows/kernel32.ts";

type ProbeResult = { result: "ok" } | { result: "failed" | "untried"; reason: string };

/**
 * What a sync that succeeded means here.
 * - `full`: the device was told to flush both files and directories.
 * - `file_fsync_only`: Windows flushes a file's content, but documents no way to flush its name.
 * - `drive_cache`: macOS refused F_FULLFSYNC, and plain fsync leaves data in the drive's own cache.
 */
type SyncPromise = "full" | "file_fsync_only" | "drive_cache";

export interface Storage {
  /** The directory that was examined: the one asked for, or its nearest ancestor that is one. */
  directory: string;
  filesystem: Filesystem | null;
  freeBytes: number | null;
  lock: ProbeResult;
  fileSync: ProbeResult;
  directorySync: ProbeResult;
  promise: SyncPromise;
}

const MAX_SEARCHED = 100;

/** Whatever fails, FFI included, is reported in the result. */
export function probeStorage(path: string): Storage {
  const isWindows = process.platform === "win32";
  let promise: SyncPromise = isWindows ? "file_fsync_only" : "full";

  function attempt(work: (disk: Disk) => void): ProbeResult {
    try {
      work(
        nativeDisk(() => {
          promise = "drive_cache";
        }),
      );
      return { result: "ok" };
    } catch (error) {
      return { result: "failed", reason: messageOf(error) };
    }
  }

  const directory = nearestDirectory(path);
  const file = orNull(() => someFile(directory));
  const space = orNull(() => statfsSync(directory));
  // A lock that another process holds shows that locks work, too.
  const lock = attempt((disk) => disk.tryLock(directory, "shared")?.[Symbol.dispose]());
  const fileSync = file
    ? attempt((disk) => {
        // Windows flushes only what is open for writing.
        using opened = disk.open(file, isWindows ? "update" : "read");
        opened.sync();
      })
    : untried(`there is no file under ${directory} yet`);
  const directorySync = isWindows
    ? untried("Windows documents no way to flush a directory")
    : attempt((disk) => disk.syncDirectory(directory));
  return {
    directory,
    filesystem: orNull(() => filesystemOf(directory)),
    freeBytes: space && space.bavail * space.bsize,
    lock,
    fileSync,
    directorySync,
    promise,
  };
}

const untried = (reason: string): ProbeResult => ({ result: "untried", reason });

function filesystemOf(directory: string): Filesystem {
  if (process.platform === "win32") return windowsFilesystem(openKernel32(), directory);
  if (process.platform === "darwin") return darwinFilesystem(openLibSystem(), directory);
  return linuxFilesystem(directory);
}

function nearestDirectory(path: string): string {
  return isDirectory(path) || dirname(path) === path ? realPath(path) : nearestDirectory(dirname(path));
}

/** A regular file on the same device: the nearest to `root`, below or above it. */
function someFile(root: string): string | null {
  const { dev } = lstatSync(root);
  const directories = new Set([root]);
  for (const directory of directories) {
    if (lstatSync(directory).dev !== dev) continue;
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      if (entry.isFile()) return join(directory, entry.name);
      if (entry.isDirectory() && directories.size < MAX_SEARCHED)
        directories.add(join(directory, entry.name));
    }
    directories.add(dirname(directory));
  }
  return null;
}

/** Null if `look` throws: the fact is then reported as unknown. */
function orNull<T>(look: () => T): T | null {
  try {
    return look();
  } catch {
    return null;
  }
}

let acls: ReturnType<typeof openAcls> | undefined;

/** Whether other users are shut out of a file or directory: by its mode, or on Windows by its ACL. */
export function isOwnerOnly(path: string): boolean {
  if (process.platform !== "win32") return (lstatSync(path).mode & 0o077) === 0;
  acls ??= openAcls(openKernel32());
  return acls.isOwnerOnly(path);
}
