// Reads the configuration, and any other JSON file that a person writes, and says where it is wrong.
import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { realPath } from "../platform/files.ts";
import { readFileAtMost } from "../platform/stdio.ts";
import { hasCode, isSystemError, messageOf } from "../platform/system-error.ts";
import { userConfigDirectory } from "../platform/user-config.ts";
import { refusalsOf, type SlipwayError } from "../protocol/errors.ts";
import { parseStrictJson } from "../protocol/strict-json.ts";
import { clip, describeEncoding, escapeControls, isBlank } from "../protocol/text.ts";
import type { Config } from "./schema.ts";

export const MAX_CONFIG = 256 * 1024;

const { usageError } = refusalsOf<"invalid_config">();

interface ConfigFile {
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

/** Takes the rest of a sentence about the file, such as `is not valid JSON: …`. */
export type Refuse = (problem: string) => SlipwayError;

/** The file's text without any byte order mark; undefined if there is no such file. */
export function readSettingsFile(path: string, limit: number, refuse: Refuse): string | undefined {
  const bytes = readSettingsBytes(path, limit, refuse);
  return bytes && decodeSettings(bytes, refuse);
}

export function readSettingsBytes(path: string, limit: number, refuse: Refuse): Buffer | undefined {
  let bytes: Buffer | undefined;
  try {
    // A pipe, as from a shell's <(…), has no real path, and would pass for a missing file.
    if (!statSync(path).isFile()) throw refuse("is not a regular file");
    // Managers of dotfiles put a symlink here.
    bytes = readFileAtMost(realPath(path), limit);
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw isSystemError(error) ? refuse(`cannot be read: ${error.message}`) : error;
  }
  if (!bytes) throw refuse(`is over the limit of ${limit} bytes`);
  return bytes;
}

export function decodeSettings(bytes: Buffer, refuse: Refuse): string {
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse(describeEncoding(bytes));
  return new TextDecoder().decode(bytes);
}

/** Each message in `schema` is the rest of a sentence about its key, such as `must be a number`. */
export function parseSettings<Schema extends v.GenericSchema>(
  text: string,
  schema: Schema,
  refuse: Refuse,
  parseJson: (text: string) => unknown = JSON.parse,
): v.InferOutput<Schema> {
  let json: unknown;
  try {
    json = parseJson(text);
  } catch (error) {
    throw refuse(error instanceof SyntaxError ? `is not valid JSON: ${error.message}` : messageOf(error));
  }
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw refuse(
    `is wrong: ${escapeControls(clip(v.getDotPath(issue) ?? "the top level", 200))} ${issue.message}`,
  );
}
