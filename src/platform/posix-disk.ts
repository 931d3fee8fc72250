// The `Disk` of Linux and macOS, and the handling of C calls that the two share.
import * as fs from "node:fs";
import { type Disk, diskFile, type LockMode } from "./disk.ts";
import { openDescriptor, openRegularFile } from "./files.ts";
import { errnoError, hasCode, systemError } from "./system-error.ts";

/** The calls that node:fs lacks, or whose meaning it does not promise. */
export interface PosixCalls {
  tryLock(fd: number, mode: LockMode): boolean;
  syncFile(fd: number): void;
  syncDirectory(fd: number): void;
}

const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_DIRECTORY, O_NOFOLLOW } = fs.constants;
const OPEN_FLAGS = { read: O_RDONLY, update: O_RDWR, create: O_RDWR | O_CREAT | O_EXCL };

const lstat = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false });
const openDirectory = (path: string) => openDescriptor(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

export function posixDisk(calls: PosixCalls): Disk {
  return {
    kind(path) {
      const stats = lstat(path);
      if (!stats) return "missing";
      if (stats.isFile()) return "file";
      return stats.isDirectory() ? "directory" : "other";
    },
    list: (directory) => fs.readdirSync(directory),
    ensureDirectory,
    open: (path, purpose) => diskFile(openRegularFile(path, OPEN_FLAGS[purpose], 0o600), calls.syncFile),
    rename: (from, to) => fs.renameSync(from, to),
    remove: (path) => fs.rmSync(path, { recursive: true, force: true }),
    syncDirectory(path) {
      using directory = openDirectory(path);
      calls.syncDirectory(directory.fd);
    },
    tryLock(path, mode) {
      using held = new DisposableStack();
      const { fd } = held.use(openDirectory(path));
      if (!calls.tryLock(fd, mode)) return undefined;
      const lock = held.move();
      return {
        isDetached() {
          const [locked, named] = [fs.fstatSync(fd), lstat(path)];
          return locked.ino !== named?.ino || locked.dev !== named.dev;
        },
        [Symbol.dispose]: () => lock.dispose(),
      };
    },
  };
}

function ensureDirectory(path: string): void {
  let stats = lstat(path);
  if (!stats) {
    try {
      fs.mkdirSync(path, 0o700);
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
    }
    stats = fs.lstatSync(path);
  }
  if (!stats.isDirectory()) throw systemError("ENOTDIR", `${path} is not a directory`);
  if ((stats.mode & 0o777) !== 0o700) fs.chmodSync(path, 0o700);
}

const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;
const EINTR = 4;

/** `tryLock` from flock(2), on a system whose EWOULDBLOCK is `wouldBlock`. */
export function flockWith(
  flock: (fd: number, operation: number) => number,
  errno: () => number,
  wouldBlock: number,
): PosixCalls["tryLock"] {
  return (fd, mode) => {
    if (flock(fd, (mode === "shared" ? LOCK_SH : LOCK_EX) | LOCK_NB) === 0) return true;
    const cause = errno();
    if (cause === wouldBlock || cause === EINTR) return false;
    throw errnoError(cause, "flock");
  };
}

/** Makes a call until no signal interrupts it. Returns its errno, or 0 if it succeeded. */
export function errnoOf(call: () => number, errno: () => number): number {
  while (call() === -1) {
    const cause = errno();
    if (cause !== EINTR) return cause;
  }
  return 0;
}
