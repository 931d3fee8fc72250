// The repositories whose conversations the user agreed to record. Every hook on the machine reads this list, so it is
// checked by hand: loading a schema library would cost more than the rest of a hook that records nothing.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../platform/system-error.ts";
import { userConfigDirectory } from "../platform/user-config.ts";

export interface RecordingOptions {
  /** Whether prompts, replies and commands are stored. */
  text: boolean;
  /** Whether snapshots of changed files are stored. */
  files: boolean;
  /** Whether the agent is sent back to run the required checks. */
  gate: boolean;
}

/** By the real path of each repository's Git common directory. */
export type RecordedRepositories = Map<string, RecordingOptions>;

/** Outside every repository, where a sandboxed agent cannot write. */
export const recordedListPath = (): string => join(userConfigDirectory(), "slipway", "recorded.json");

/** Empty if there is no list. Throws if it cannot be read or is malformed, and nothing may be recorded then. */
export function readRecorded(): RecordedRepositories {
  let text: string;
  try {
    // trim() takes a byte order mark too.
    text = readFileSync(recordedListPath(), "utf8").trim();
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return new Map();
    throw error;
  }
  if (text === "") return new Map();
  const repositories: unknown = JSON.parse(text)?.repositories;
  if (typeof repositories !== "object" || repositories === null || Array.isArray(repositories))
    throw new SyntaxError('"repositories" must be an object');
  const entries = Object.entries(repositories);
  for (const [path, options] of entries) {
    if (["text", "files", "gate"].some((key) => typeof options?.[key] !== "boolean"))
      throw new SyntaxError(`${path} must have "text", "files" and "gate", each true or false`);
  }
  return new Map(entries);
}

export const formatRecorded = (repositories: RecordedRepositories): string =>
  `${JSON.stringify({ repositories: Object.fromEntries(repositories) }, null, 2)}\n`;
