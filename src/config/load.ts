import { join } from "node:path";
import { userConfigDirectory } from "../platform/user-config.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { parseStrictJson } from "../protocol/strict-json.ts";
import { isBlank } from "../protocol/text.ts";
import { parseSettings, type Refuse, readSettingsFile } from "./json-file.ts";
import type { Config } from "./schema.ts";

export const MAX_CONFIG = 256 * 1024;

const { usageError } = refusalsOf<"invalid_config">();

export interface ConfigFile {
  config: Config;
  refuse: Refuse;
}

/** The files that set anything: the user's, then the repository's, which overrides it. */
export async function loadConfigFiles(worktreeRoot: string): Promise<ConfigFile[]> {
  const files: ConfigFile[] = [];
  for (const directory of [join(userConfigDirectory(), "slipway"), join(worktreeRoot, ".slipway")]) {
    const path = join(directory, "config.json");
    const refuse = invalidConfig(path);
    const config = await parseConfig(readSettingsFile(path, MAX_CONFIG, refuse), refuse);
    if (config) files.push({ config, refuse });
  }
  return files;
}

export const invalidConfig =
  (file: string): Refuse =>
  (problem) =>
    usageError("invalid_config", `The configuration file ${file} ${problem}.`);

/** Undefined for a file that is absent or blank. */
export async function parseConfig(text: string | undefined, refuse: Refuse): Promise<Config | undefined> {
  if (text === undefined || isBlank(text)) return undefined;
  const { config } = await import("./schema.ts");
  // Strictly, so that a key given twice cannot quietly drop a check.
  return parseSettings(text, config, refuse, parseStrictJson);
}
