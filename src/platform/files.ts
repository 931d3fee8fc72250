// Small additions to node:fs. This file stays cheap to load: it needs neither FFI nor a child process.
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  rmdirSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { deno } from "./runtime.ts";
import { hasCode, systemError } from "./system-error.ts";

interface Descriptor extends Disposable {
  fd: number;
}

export interface RegularFile extends Descriptor {
  stats: Stats;
}

export function openDescriptor(path: string | Buffer, flags: number, mode?: number): Descriptor {
  const fd = openSync(path, flags, mode);
  return { fd, [Symbol.dispose]: () => closeSync(fd) };
}

const symlinkError = (path: string | Buffer) => systemError("ELOOP", `${path} is a symlink`);

/** Opens a regular file. It does not follow a symlink, and does not wait for the other end of a FIFO. */
export function openRegularFile(path: string | Buffer, flags: number, mode?: number): RegularFile {
  // Windows has no O_NOFOLLOW.
  if (process.platform === "win32" && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw symlinkError(path);
  let file: Descriptor;
  try {
    file = openDescriptor(path, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK, mode);
  } catch (error) {
    throw hasCode(error, "ELOOP") ? symlinkError(path) : error;
  }
  const stats = fstatSync(file.fd);
  if (stats.isFile()) return { ...file, stats };
  file[Symbol.dispose]();
  throw systemError("EINVAL", `${path} is not a regular file`);
}

/** An existing path made absolute, with no symlink in it, and on macOS and Windows in its stored letter case. */
export function realPath(path: string): string {
  if (process.platform !== "linux") return realpathSync.native(path);
  // Bun's own would ask /proc, which a chroot may lack. The stat refuses a loop of links.
  statSync(path);
  return follow(path, isAbsolute(path) ? "/" : process.cwd());
}

function follow(path: string, from: string): string {
  return path.split("/").reduce(
    (real, name) => {
      const next = join(real, name);
      return lstatSync(next).isSymbolicLink() ? follow(readlinkSync(next), real) : next;
    },
    isAbsolute(path) ? "/" : from,
  );
}

/** A path as Git writes it: from the root of the worktree, with forward slashes. */
export const fromRoot = (worktreeRoot: string, path: string): string =>
  relative(worktreeRoot, path).replaceAll(sep, "/");

/**
 * `path` with symlinks resolved in its directories but not in its last component, as Git names a file. It need not
 * exist.
 */
export function physical(path: string): string {
  const parent = dirname(path);
  if (parent === path) return path;
  return join(existsSync(parent) ? realPath(parent) : physical(parent), basename(path));
}

/** Follows symlinks. False also where the path cannot be looked at. */
export const isDirectory = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** The paths in `directory`, in order; none if there is no such directory. */
export function pathsIn(directory: string, options: { recursive?: true } = {}): string[] {
  try {
    return readdirSync(directory, { ...options, encoding: "utf8" })
      .sort()
      .map((name) => join(directory, name));
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  }
}

/** Throws what a write into `directory` would, without writing. */
export function requireWritable(directory: string): void {
  accessSync(directory, constants.W_OK);
  if (!deno) return;
  // Deno's access reads only the mode. On a read-only mount, Linux refuses a removal before it looks for the name.
  try {
    rmdirSync(join(directory, crypto.randomUUID()));
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
  }
}

/** `a/b/c` gives `a` and `a/b`. */
export const ancestorsOf = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
