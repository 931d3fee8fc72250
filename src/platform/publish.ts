import type { Disk } from "./disk.ts";

/** A name that no other process will choose. */
export const uniqueName = (): string =>
  Buffer.from(crypto.getRandomValues(new Uint8Array(8))).toString("hex");

/**
 * Writes `draft` and renames it to `path`, so that neither a reader nor a kill meets half a file.
 * Nothing is synced: after a power cut the file may be empty, which its readers must notice.
 */
export function publishFile(disk: Disk, draft: string, path: string, bytes: Uint8Array): void {
  try {
    {
      using file = disk.open(draft, "create");
      file.write(0, bytes);
    }
    disk.rename(draft, path);
  } catch (error) {
    disk.remove(draft);
    throw error;
  }
}
