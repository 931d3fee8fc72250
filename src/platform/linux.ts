// Locks, syncs and the kind of a filesystem on Linux.
import { constants, readFileSync, statfsSync } from "node:fs";
import { intReader, openLibrary } from "./ffi.ts";
import { openDescriptor } from "./files.ts";
import { type Filesystem, kindOf } from "./filesystem.ts";
import { errnoOf, flockWith, type PosixCalls } from "./posix-disk.ts";
import { errnoError, hasCode } from "./system-error.ts";

/** The one name that resolves under both glibc and musl. */
export const LIBC = "libc.so.6";

const EWOULDBLOCK = 11;

export function linuxCalls(): PosixCalls {
  const libc = openLibrary(LIBC, {
    flock: { parameters: ["i32", "i32"], result: "i32" },
    fsync: { parameters: ["i32"], result: "i32" },
    fdatasync: { parameters: ["i32"], result: "i32" },
    __errno_location: { parameters: [], result: "pointer" },
  });
  const errno = intReader(libc.__errno_location());

  function sync(call: "fsync" | "fdatasync", fd: number): void {
    const cause = errnoOf(() => libc[call](fd), errno);
    if (cause) throw errnoError(cause, call);
  }

  return {
    tryLock: flockWith(libc.flock, errno, EWOULDBLOCK),
    syncFile: (fd) => sync("fdatasync", fd),
    syncDirectory: (fd) => sync("fsync", fd),
  };
}

/** From statfs(2). Several filesystems share a number, so the mount table's name comes first. */
const MAGIC = new Map([
  [0xef53, "ext4"],
  [0x58465342, "xfs"],
  [0x9123683e, "btrfs"],
  [0x794c7630, "overlay"],
  [0x01021994, "tmpfs"],
  [0x858458f6, "ramfs"],
  [0x6969, "nfs"],
  [0xfe534d42, "cifs"],
  [0x01021997, "9p"],
  [0x65735546, "fuse"],
]);

const UNSAFE_OPTIONS = ["nobarrier", "barrier=0", "volatile", "fsync=volatile", "fsync_mode=nobarrier"];

export function linuxFilesystem(directory: string): Filesystem {
  const mounted = mountOf(directory);
  if (mounted) return mounted;
  const magic = statfsSync(directory).type >>> 0;
  const name = MAGIC.get(magic) ?? `0x${magic.toString(16)}`;
  return { name, kind: kindOf(name), unsafeOption: null };
}

/** Undefined in a chroot, which may have no /proc, and whose mount table may not list its own root. */
function mountOf(directory: string): Filesystem | undefined {
  using opened = openDescriptor(directory, constants.O_RDONLY);
  try {
    const id = /^mnt_id:\s*(\d+)$/m.exec(readFileSync(`/proc/self/fdinfo/${opened.fd}`, "utf8"))?.[1];
    return id === undefined ? undefined : findMount(readFileSync("/proc/self/mountinfo", "utf8"), id);
  } catch (error) {
    if (hasCode(error, "ENOENT", "EACCES")) return undefined;
    throw error;
  }
}

/** Lines are `ID … - TYPE SOURCE OPTIONS`, with any space inside a field escaped: see proc(5). */
export function findMount(mountinfo: string, id: string): Filesystem | undefined {
  const line = mountinfo.split("\n").find((each) => each.startsWith(`${id} `));
  const [name, , options = ""] = line?.split(" - ")[1]?.split(" ") ?? [];
  if (!name) return undefined;
  const unsafeOption = options.split(",").find((option) => UNSAFE_OPTIONS.includes(option)) ?? null;
  return { name, kind: kindOf(name), unsafeOption };
}
