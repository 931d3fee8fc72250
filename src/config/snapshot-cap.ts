import { existsSync } from "node:fs";
import { join } from "node:path";
import { userConfigDirectory } from "../platform/user-config.ts";

/**
 * The most bytes that snapshots may take, if the user has set that. A repository has no say, since a low cap deletes
 * snapshots. For the same reason, nothing is deleted while the file cannot be read.
 */
export async function configuredSnapshotCap(): Promise<number | undefined> {
  const path = join(userConfigDirectory(), "slipway", "config.json");
  // Every hook asks, and most users have no such file.
  if (!existsSync(path)) return undefined;
  const { invalidConfig, MAX_CONFIG, parseConfig, readSettingsFile } = await import("./load.ts");
  const refuse = invalidConfig(path);
  try {
    const config = await parseConfig(readSettingsFile(path, MAX_CONFIG, refuse), refuse);
    return config?.snapshot_cap_mib && config.snapshot_cap_mib * 1024 * 1024;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}
