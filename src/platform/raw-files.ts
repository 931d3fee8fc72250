import * as fs from "node:fs";
import { openRegularFile } from "./files.ts";
import { deno } from "./runtime.ts";

/** Read-only access to files as the kernel sees them: names in bytes, times in nanoseconds. */
export interface RawFiles {
  lstat(path: Buffer): RawStat;
  readLink(path: Buffer): Buffer;
  list(directory: Buffer): Buffer[];
  /** Does not follow a symlink. */
  open(path: Buffer): RawFile;
}

/** Changes to directories, with names in bytes. No call follows a symlink in the last component. */
export interface RawEdits {
  mkdir(path: Buffer): void;
  rmdir(path: Buffer): void;
  unlink(path: Buffer): void;
  rename(from: Buffer, to: Buffer): void;
  symlink(target: Buffer, path: Buffer): void;
}

export interface RawStat {
  mode: number;
  size: number;
  mtimeNs: bigint;
  ctimeNs: bigint;
}

export interface RawFile extends Disposable {
  /** Returns how many bytes it put into `buffer`; 0 at the end of the file. */
  read(buffer: Uint8Array, offset: number): number;
}

const TYPES: Record<number, "file" | "directory" | "symlink"> = {
  [fs.constants.S_IFREG]: "file",
  [fs.constants.S_IFDIR]: "directory",
  [fs.constants.S_IFLNK]: "symlink",
};

export const fileType = (stat: RawStat) => TYPES[stat.mode & fs.constants.S_IFMT] ?? "other";

const nodeFiles: RawFiles & RawEdits = {
  lstat(path) {
    const { mode, size, mtimeNs, ctimeNs } = fs.lstatSync(path, { bigint: true });
    return { mode: Number(mode), size: Number(size), mtimeNs, ctimeNs };
  },
  readLink: (path) => fs.readlinkSync(path, "buffer"),
  list: (directory) => fs.readdirSync(directory, "buffer").map((name) => Buffer.from(name)),
  open(path) {
    const file = openRegularFile(path, fs.constants.O_RDONLY);
    return { ...file, read: (buffer, offset) => fs.readSync(file.fd, buffer, 0, buffer.length, offset) };
  },
  mkdir: fs.mkdirSync,
  rmdir: fs.rmdirSync,
  unlink: fs.unlinkSync,
  rename: fs.renameSync,
  symlink: fs.symlinkSync,
};

/** Deno's node:fs rounds times and mangles names that are not UTF-8, so there we ask libc. */
export async function rawFiles(): Promise<RawFiles & RawEdits> {
  if (!deno || process.platform !== "linux") return nodeFiles;
  return (await import("./linux-raw-files.ts")).linuxRawFiles();
}
