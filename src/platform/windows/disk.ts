import * as fs from "node:fs";
import { join } from "node:path";
import { type Disk, diskFile, type EntryKind } from "../disk.ts";
import { openRegularFile } from "../files.ts";
import { type Filesystem, type FilesystemKind, kindOf } from "../filesystem.ts";
import { hasCode, systemError } from "../system-error.ts";
import { type Acls, openAcls } from "./acl.ts";
import { isInsideStore } from "./dacl.ts";
import { ERROR, fromWide, type Kernel32, NULL, widePath, windowsError } from "./kernel32.ts";
import { tryMutex } from "./mutex.ts";

const INVALID_ATTRIBUTES = 0xffffffff;
const ATTRIBUTE_DIRECTORY = 0x10;
const ATTRIBUTE_REPARSE_POINT = 0x400;
const GENERIC_WRITE = 0x40000000;
const SHARE_ALL = 7;
const CREATE_NEW = 1;
const FLAG_OPEN_REPARSE_POINT = 0x200000;
const INVALID_HANDLE = 2n ** 64n - 1n;
const MOVE_REPLACE_EXISTING = 1;
const MOVE_WRITE_THROUGH = 8;

/** What Windows says while an editor, an indexer or a virus scanner has a file open. */
const IN_USE = [ERROR.accessDenied, ERROR.sharingViolation, ERROR.lockViolation];
/** Less than the time for which another process waits for our lock. */
const IN_USE_WAIT_MS = 4000;
const IN_USE_PAUSE_MS = 20;

export function windowsDisk(kernel: Kernel32): Disk {
  let opened: Acls | undefined;
  const acls = () => {
    opened ??= openAcls(kernel);
    return opened;
  };

  /** Any reparse point is `other`: a junction redirects as a symlink does. */
  function kind(path: string): EntryKind {
    const attributes = kernel.GetFileAttributesW(widePath(path));
    if (attributes === INVALID_ATTRIBUTES) {
      const error = kernel.GetLastError();
      if (error === ERROR.fileNotFound || error === ERROR.pathNotFound) return "missing";
      throw windowsError(error, `examine ${path}`);
    }
    if (attributes & ATTRIBUTE_REPARSE_POINT) return "other";
    return attributes & ATTRIBUTE_DIRECTORY ? "directory" : "file";
  }

  function requireDirectory(path: string): void {
    const found = kind(path);
    if (found === "missing") throw systemError("ENOENT", `${path} does not exist`);
    if (found !== "directory") throw systemError("ENOTDIR", `${path} is a reparse point or not a directory`);
  }

  /** Visits the contents too, since an earlier slipway cut each file off from the store's grants. */
  function makePrivate(path: string): void {
    if (!acls().needsRestricting(path)) return;
    // Before its contents, which would otherwise inherit from a directory that is still open.
    acls().restrict(path);
    const names = isInsideStore(path) && kind(path) === "directory" ? fs.readdirSync(path) : [];
    for (const child of names.map((name) => join(path, name))) {
      try {
        if (kind(child) !== "other") makePrivate(child);
      } catch (error) {
        // Another Run's command has just renamed or removed it.
        if (!hasCode(error, "ENOENT")) throw error;
      }
    }
  }

  function create(path: string): void {
    const file = kernel.CreateFileW(
      widePath(path),
      GENERIC_WRITE,
      SHARE_ALL,
      acls().attributesFor(path),
      CREATE_NEW,
      FLAG_OPEN_REPARSE_POINT,
      NULL,
    );
    if (file === INVALID_HANDLE) throw windowsError(kernel.GetLastError(), `create ${path}`);
    kernel.CloseHandle(file);
  }

  return {
    kind,
    list: (directory) => fs.readdirSync(directory),
    ensureDirectory(path) {
      if (kind(path) === "missing" && !kernel.CreateDirectoryW(widePath(path), acls().attributesFor(path))) {
        const error = kernel.GetLastError();
        if (error !== ERROR.alreadyExists) throw windowsError(error, `create ${path}`);
      }
      requireDirectory(path);
      makePrivate(path);
    },
    open(path, purpose) {
      const found = kind(path);
      if (purpose === "create") {
        // Windows itself would answer "access denied" for a directory.
        if (found !== "missing") throw systemError("EEXIST", `${path} exists already`);
        create(path);
      } else if (found === "other") throw systemError("ELOOP", `${path} is a reparse point`);
      const flags = purpose === "read" ? fs.constants.O_RDONLY : fs.constants.O_RDWR;
      return diskFile(openRegularFile(path, flags), fs.fsyncSync);
    },
    rename(from, to) {
      const deadline = performance.now() + IN_USE_WAIT_MS;
      while (!kernel.MoveFileExW(widePath(from), widePath(to), MOVE_REPLACE_EXISTING | MOVE_WRITE_THROUGH)) {
        const error = kernel.GetLastError();
        if (kind(to) === "directory") throw systemError("ENOTEMPTY", `${to} exists already`);
        if (!IN_USE.includes(error) || performance.now() > deadline)
          throw windowsError(error, `rename ${from} to ${to}`);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, IN_USE_PAUSE_MS);
      }
    },
    remove: (path) => fs.rmSync(path, { recursive: true, force: true, maxRetries: 5 }),
    // Windows documents no way to flush a directory. `doctor` says so.
    syncDirectory: requireDirectory,
    tryLock(directory, mode) {
      using held = new DisposableStack();
      if (!held.use(tryMutex(kernel, directory, mode))) return undefined;
      requireDirectory(directory);
      const identity = () => fs.lstatSync(directory, { bigint: true, throwIfNoEntry: false })?.ino;
      const locked = identity();
      const lock = held.move();
      return { isDetached: () => identity() !== locked, [Symbol.dispose]: () => lock.dispose() };
    },
  };
}

/** DRIVE_REMOTE and DRIVE_RAMDISK. A share reports its server's filesystem, so its name tells nothing. */
const DRIVE_KINDS: Record<number, FilesystemKind> = { 4: "network", 6: "memory" };
const MAX_CHARACTERS = 32_768;

export function windowsFilesystem(kernel: Kernel32, directory: string): Filesystem {
  const [volume, out] = [Buffer.alloc(2 * MAX_CHARACTERS), Buffer.alloc(2 * MAX_CHARACTERS)];
  const isKnown =
    kernel.GetVolumePathNameW(widePath(directory), volume, MAX_CHARACTERS) &&
    kernel.GetVolumeInformationW(volume, NULL, 0, NULL, NULL, NULL, out, MAX_CHARACTERS);
  if (!isKnown) throw windowsError(kernel.GetLastError(), `examine the volume of ${directory}`);
  const name = fromWide(out);
  const isShare = fromWide(volume).startsWith("\\\\?\\UNC\\");
  const kind = isShare ? "network" : (DRIVE_KINDS[kernel.GetDriveTypeW(volume)] ?? kindOf(name));
  return { name, kind, unsafeOption: null };
}
