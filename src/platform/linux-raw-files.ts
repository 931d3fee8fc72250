// `RawFiles` and `RawEdits` through libc, for Deno, whose node:fs cannot take a name that is not UTF-8.
import { constants } from "node:fs";
import { intReader, openLibrary } from "./ffi.ts";
import { LIBC } from "./linux.ts";
import type { RawEdits, RawFiles } from "./raw-file-types.ts";
import { errnoError } from "./system-error.ts";

const AT_FDCWD = -100;
const AT_SYMLINK_NOFOLLOW = 0x100;
const STATX_BASIC_STATS = 0x7ff;
const O_CLOEXEC = 0x80000;
const PATH_MAX = 4096;

// Offsets in `struct statx` and `struct linux_dirent64`, which are the same on every architecture.
const STATX = { length: 256, mode: 28, size: 40, ctime: 96, mtime: 112 };
const DIRENT = { length: 16, name: 19 };

const cString = (path: Buffer) => Buffer.concat([path], path.length + 1);

export function linuxRawFiles(): RawFiles & RawEdits {
  const libc = openLibrary(LIBC, {
    statx: { parameters: ["i32", "buffer", "i32", "u32", "buffer"], result: "i32" },
    readlink: { parameters: ["buffer", "buffer", "usize"], result: "i64" },
    getdents64: { parameters: ["i32", "buffer", "usize"], result: "i64" },
    open: { parameters: ["buffer", "i32"], result: "i32" },
    pread: { parameters: ["i32", "buffer", "usize", "i64"], result: "i64" },
    close: { parameters: ["i32"], result: "i32" },
    mkdir: { parameters: ["buffer", "u32"], result: "i32" },
    rmdir: { parameters: ["buffer"], result: "i32" },
    unlink: { parameters: ["buffer"], result: "i32" },
    rename: { parameters: ["buffer", "buffer"], result: "i32" },
    symlink: { parameters: ["buffer", "buffer"], result: "i32" },
    __errno_location: { parameters: [], result: "pointer" },
  });
  const errno = intReader(libc.__errno_location());

  function checked(call: string, result: number | bigint): number {
    if (result < 0) throw errnoError(errno(), call);
    return Number(result);
  }

  function open(path: Buffer) {
    const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | O_CLOEXEC;
    const fd = checked("open", libc.open(cString(path), flags));
    return { fd, [Symbol.dispose]: () => void libc.close(fd) };
  }

  return {
    lstat(path) {
      const out = Buffer.alloc(STATX.length);
      checked("statx", libc.statx(AT_FDCWD, cString(path), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, out));
      const time = (at: number) => out.readBigInt64LE(at) * 1_000_000_000n + BigInt(out.readUInt32LE(at + 8));
      return {
        mode: out.readUInt16LE(STATX.mode),
        size: Number(out.readBigUInt64LE(STATX.size)),
        mtimeNs: time(STATX.mtime),
        ctimeNs: time(STATX.ctime),
      };
    },
    readLink(path) {
      const out = Buffer.alloc(PATH_MAX);
      return out.subarray(0, checked("readlink", libc.readlink(cString(path), out, BigInt(out.length))));
    },
    list(path) {
      using directory = open(path);
      const names: Buffer[] = [];
      const out = Buffer.alloc(32 * 1024);
      for (;;) {
        const filled = checked("getdents64", libc.getdents64(directory.fd, out, BigInt(out.length)));
        if (filled === 0) return names.filter((name) => !/^\.\.?$/.test(name.toString("latin1")));
        for (let at = 0; at < filled; at += out.readUInt16LE(at + DIRENT.length)) {
          names.push(Buffer.from(out.subarray(at + DIRENT.name, out.indexOf(0, at + DIRENT.name))));
        }
      }
    },
    open(path) {
      const file = open(path);
      return {
        ...file,
        read: (buffer, offset) =>
          checked("pread", libc.pread(file.fd, buffer, BigInt(buffer.length), BigInt(offset))),
      };
    },
    mkdir: (path) => checked("mkdir", libc.mkdir(cString(path), 0o777)),
    rmdir: (path) => checked("rmdir", libc.rmdir(cString(path))),
    unlink: (path) => checked("unlink", libc.unlink(cString(path))),
    rename: (from, to) => checked("rename", libc.rename(cString(from), cString(to))),
    symlink: (target, path) => checked("symlink", libc.symlink(cString(target), cString(path))),
  };
}
