// Reads a JSON file that a person wrote, and says where it is wrong.

import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import * as v from "valibot";
import { realPath } from "../platform/files.ts";
import { readFileAtMost } from "../platform/stdio.ts";
import { hasCode, isSystemError, messageOf } from "../platform/system-error.ts";
import type { SlipwayError } from "../protocol/errors.ts";
import { clip, describeEncoding, escapeControls } from "../protocol/text.ts";

/** Takes the rest of a sentence about the file, such as `is not valid JSON: …`. */
export type Refuse = (problem: string) => SlipwayError;

/** The file's text without any byte order mark; undefined if there is no such file. */
export function readSettingsFile(path: string, limit: number, refuse: Refuse): string | undefined {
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
  return decodeSettings(bytes, refuse);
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
