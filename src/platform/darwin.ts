// Every number and signature here is from xnu's bsd/sys: fcntl.h, errno.h, mount.h and cdefs.h.
import { intReader, openLibrary } from "./ffi.ts";
import { type Filesystem, kindOf } from "./filesystem.ts";
import { errnoOf, flockWith, type PosixCalls } from "./posix-disk.ts";
import { errnoError } from "./system-error.ts";

const F_FULLFSYNC = 51;
const EWOULDBLOCK = 35;
/** EINVAL, ENOTTY, ENOTSUP and EOPNOTSUPP: the filesystem cannot do it. An I/O error is none of these. */
const UNSUPPORTED = [22, 25, 45, 102];
/** The size of `struct statfs`, and the offsets of `f_flags` and `f_fstypename`. */
const STATFS = { length: 2168, flags: 64, name: 72 };
const MNT_LOCAL = 0x1000;

export function openLibSystem() {
  // On x64 the plain name is the old call, with another layout.
  const statfs = (process.arch === "x64" ? "statfs$INODE64" : "statfs") as "statfs";
  const library = openLibrary("/usr/lib/libSystem.B.dylib", {
    flock: { parameters: ["i32", "i32"], result: "i32" },
    fsync: { parameters: ["i32"], result: "i32" },
    // Only the fixed arguments: arm64 passes variadic ones another way, and F_FULLFSYNC takes none.
    fcntl: { parameters: ["i32", "i32"], result: "i32" },
    [statfs]: { parameters: ["buffer", "buffer"], result: "i32" },
    __error: { parameters: [], result: "pointer" },
  });
  const { flock, fsync, fcntl } = library;
  return { flock, fsync, fcntl, statfs: library[statfs], errno: intReader(library.__error()) };
}

type LibSystem = ReturnType<typeof openLibSystem>;

export function darwinCalls({ flock, fsync, fcntl, errno }: LibSystem, onWeakSync?: () => void): PosixCalls {
  // A plain fsync hands data to the drive, but does not ask the drive to empty its cache.
  function sync(fd: number): void {
    const refusal = errnoOf(() => fcntl(fd, F_FULLFSYNC), errno);
    if (!refusal) return;
    if (!UNSUPPORTED.includes(refusal)) throw errnoError(refusal, "F_FULLFSYNC");
    const cause = errnoOf(() => fsync(fd), errno);
    if (cause) throw errnoError(cause, "fsync");
    onWeakSync?.();
  }
  return { tryLock: flockWith(flock, errno, EWOULDBLOCK), syncFile: sync, syncDirectory: sync };
}

export function darwinFilesystem({ statfs, errno }: LibSystem, directory: string): Filesystem {
  const out = Buffer.alloc(STATFS.length);
  const cause = errnoOf(() => statfs(Buffer.from(`${directory}\0`), out), errno);
  if (cause) throw errnoError(cause, "statfs");
  const name = out.toString("utf8", STATFS.name, out.indexOf(0, STATFS.name));
  const kind = kindOf(name);
  const isRemote = kind === "unknown" && !(out.readUInt32LE(STATFS.flags) & MNT_LOCAL);
  return { name, kind: isRemote ? "network" : kind, unsafeOption: null };
}
