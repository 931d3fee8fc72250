// Chapter texts, each in a file named by its digest. They are never changed or deleted.
import type { Disk } from "../platform/disk.ts";
import { readSmallFile, replaceFile } from "../platform/disk.ts";
import { DIGEST_PATTERN } from "../protocol/digest.ts";
import { failure } from "../protocol/errors.ts";
import { MAX_CHAPTER } from "../protocol/limits.ts";
import { inspectRun } from "../protocol/next.ts";
import { materialDigest } from "../protocol/source/catalog.ts";
import type { JournalPaths } from "./kind.ts";

/** Chapter texts by `material_sha256`. */
export type Materials = ReadonlyMap<string, string>;

export function readMaterial(disk: Disk, paths: JournalPaths, runId: string, digest: string): string {
  const path = paths.material(digest);
  const exists =
    DIGEST_PATTERN.test(digest) &&
    disk.kind(paths.materials) === "directory" &&
    disk.kind(path) !== "missing";
  const bytes = exists ? readSmallFile(disk, path, MAX_CHAPTER) : undefined;
  if (bytes && materialDigest(bytes) === digest) return bytes.toString();
  const problem = exists ? "no longer matches its digest. Move it away, then stop" : "is missing. Stop";
  throw failure(
    "material_unavailable",
    `The stored chapter ${path} ${problem} the Run and resume it with --source-file to store it again.`,
    inspectRun(runId),
  );
}

/** Returns once every material is durable. A damaged one is reported, not replaced. */
export function storeMaterials(disk: Disk, paths: JournalPaths, runId: string, materials: Materials): void {
  if (materials.size === 0) return;
  disk.ensureDirectory(paths.materials);
  for (const [digest, text] of materials) {
    const path = paths.material(digest);
    if (disk.kind(path) === "missing") replaceFile(disk, path, Buffer.from(text));
    else readMaterial(disk, paths, runId, digest);
  }
  // Sync even if every file existed: the process that wrote them may have died before syncing.
  disk.syncDirectory(paths.materials);
  disk.syncDirectory(paths.directory);
}
