// What raw-files.ts offers, and what linux-raw-files.ts implements too.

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
