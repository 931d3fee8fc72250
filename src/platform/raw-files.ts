import * as fs from "node:fs";
import { openRegularFile } from "./files.ts";
import type { RawEdits, RawFiles, RawStat } from "./raw-file-types.ts";
import { deno } from "./runtime.ts";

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
