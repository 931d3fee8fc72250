// The configured commands that the user has agreed to run without a Run, for each repository.
import { join } from "node:path";
import * as v from "valibot";
import type { Disk } from "../platform/disk.ts";
import { userConfigDirectory } from "../platform/user-config.ts";
import { isBlank } from "../protocol/text.ts";
import { invalidConfig, parseSettings, readSettingsFile } from "./load.ts";
import { applyEdit } from "./user-files.ts";

const MAX_BYTES = 4 * 1024 * 1024;

const command = v.array(v.string("must be a string"), "must be a list of words");
const allowedChecks = v.object(
  { repositories: v.record(v.string(), v.array(command, "must be a list of commands"), "must be an object") },
  'must be an object with "repositories"',
);

/** Outside every repository, where a sandboxed agent cannot write. */
const listPath = (): string => join(userConfigDirectory(), "slipway", "allowed-checks.json");

/** By the real path of each repository's Git common directory. */
function readList(): Record<string, string[][]> {
  const refuse = invalidConfig(listPath());
  const text = readSettingsFile(listPath(), MAX_BYTES, refuse);
  return text === undefined || isBlank(text) ? {} : parseSettings(text, allowedChecks, refuse).repositories;
}

export const allowedCommands = (commonDir: string): string[][] => readList()[commonDir] ?? [];

export function allowCommands(disk: Disk, commonDir: string, commands: string[][]): void {
  const repositories = readList();
  repositories[commonDir] = [...(repositories[commonDir] ?? []), ...commands];
  applyEdit(disk, { path: listPath(), text: `${JSON.stringify({ repositories }, null, 2)}\n` });
}
