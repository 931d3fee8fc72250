// Brings a conversation's files to where an agent will look for them. Only the files named are touched,
// so no credential travels. An agent only appends to them: of two copies one begins the other, or they diverged.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Disk } from "../platform/disk.ts";
import { openRegularFile, realPath } from "../platform/files.ts";
import { hasCode } from "../platform/system-error.ts";

const CHUNK = 1024 * 1024;

export interface Transplant {
  source: string;
  target: string;
  /** Copies that `target` makes needless. */
  superseded: string[];
}

export const hasContent = (path: string): boolean => (sizeOf(path) ?? 0) > 0;

const sizeOf = (path: string): number | undefined => fs.statSync(path, { throwIfNoEntry: false })?.size;

/** Regular files at any depth. Symlinks are not followed. */
export function filesUnder(directory: string): string[] {
  try {
    return fs.readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      const path = join(directory, entry.name);
      return entry.isDirectory() ? filesUnder(path) : entry.isFile() ? [path] : [];
    });
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return [];
    throw error;
  }
}

/** The copies that exist, longest first. Of equals the target comes first, so that it is left alone. */
function copiesOf({ source, target, superseded }: Transplant): string[] {
  return [...new Set([target, source, ...superseded])]
    .filter((path) => sizeOf(path) !== undefined)
    .sort((a, b) => (sizeOf(b) ?? 0) - (sizeOf(a) ?? 0));
}

/** Two copies of which each holds something that the other lacks, if there are such. */
export function findDivergence(transplants: Transplant[]): [string, string] | undefined {
  for (const transplant of transplants) {
    const [longest, ...others] = copiesOf(transplant);
    const stray = longest && others.find((other) => !begins(other, longest));
    if (stray) return [longest, stray];
  }
  return undefined;
}

function begins(shorter: string, longer: string): boolean {
  using part = openRegularFile(realPath(shorter), fs.constants.O_RDONLY);
  using whole = openRegularFile(realPath(longer), fs.constants.O_RDONLY);
  const [ours, theirs] = [Buffer.allocUnsafe(CHUNK), Buffer.allocUnsafe(CHUNK)];
  for (let offset = 0; ; ) {
    const count = fs.readSync(part.fd, ours, 0, CHUNK, offset);
    if (count === 0) return true;
    const other = fs.readSync(whole.fd, theirs, 0, count, offset);
    if (!ours.subarray(0, count).equals(theirs.subarray(0, other))) return false;
    offset += count;
  }
}

/** Only if `findDivergence` found none. No copy is removed before the one that replaces it is durable. */
export function carryOut(disk: Disk, transplants: Transplant[]): void {
  for (const transplant of transplants) {
    const [longest] = copiesOf(transplant);
    if (longest && longest !== transplant.target) copyWhole(disk, longest, transplant.target);
  }
  for (const { target, superseded } of transplants) {
    // Through a symlink, another path may be the target itself.
    for (const path of superseded)
      if (fs.existsSync(path) && realPath(path) !== realPath(target)) fs.rmSync(path);
  }
}

function copyWhole(disk: Disk, source: string, target: string): void {
  const draft = `${target}.slipway-draft`;
  fs.mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  fs.rmSync(draft, { force: true });
  fs.copyFileSync(source, draft, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
  {
    using file = disk.open(draft, "update");
    file.sync();
  }
  disk.rename(draft, target);
  disk.syncDirectory(realPath(dirname(target)));
}
