// Changes files that belong to the user: whole or not at all, through any symlink, and with the mode that they had.
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { createFile, type Disk } from "../platform/disk.ts";
import { physical, requireWritable } from "../platform/files.ts";
import { isSystemError } from "../platform/system-error.ts";
import { refusalsOf } from "../protocol/errors.ts";

export interface UserFileEdit {
  path: string;
  /** Undefined deletes the file. */
  text: string | undefined;
}

const { failure } = refusalsOf<"config_not_writable">();

/** Refuses now what `applyEdit` would fail at, such as a file that a manager of dotfiles keeps read-only. */
export function requireEditable({ path }: UserFileEdit): void {
  asRefusal(path, () => {
    const target = linkTarget(path);
    if (existsSync(target)) accessSync(target, constants.W_OK);
    let directory = dirname(target);
    while (!existsSync(directory)) directory = dirname(directory);
    requireWritable(directory);
  });
}

export function applyEdit(disk: Disk, { path, text }: UserFileEdit): void {
  asRefusal(path, () => {
    const target = linkTarget(path);
    if (text === undefined) disk.remove(target);
    else {
      mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
      const draft = `${target}.slipway.tmp`;
      disk.remove(draft);
      using _ = { [Symbol.dispose]: () => disk.remove(draft) };
      createFile(disk, draft, Buffer.from(text));
      if (existsSync(target)) chmodSync(draft, statSync(target).mode & 0o777);
      disk.rename(draft, target);
    }
    disk.syncDirectory(dirname(target));
  });
}

/** Where a write to `path` lands, even if nothing is there yet. Reading it has already refused a loop of links. */
function linkTarget(path: string): string {
  const real = physical(path);
  const isLink = lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? linkTarget(resolve(dirname(real), readlinkSync(real))) : real;
}

function asRefusal(path: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw failure("config_not_writable", `${path} cannot be written: ${error.message}.`);
  }
}
