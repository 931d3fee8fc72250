// Whether Git's ignore rules match a path, found without running Git.
import { constants, readFileSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import type { ByteString } from "../git/file-names.ts";
import { openRegularFile, realPath } from "../platform/files.ts";
import { isSystemError } from "../platform/system-error.ts";
import type { LookContext } from "./moment.ts";
import { parentOf } from "./worktree-files.ts";

/** Git's rules: the nearest list that mentions a path decides, and nothing below an ignored directory comes back. */
export async function matchesIgnoreRules(
  { state, files, location, openGit }: LookContext,
  path: ByteString,
): Promise<boolean> {
  const excludesFile = state.look?.excludesFile ?? (await openGit()).excludesFile;
  const ignoresCase = state.look?.ignoresCase ?? (await openGit()).isOn("core.ignorecase");
  const options = { ignorecase: ignoresCase, allowRelativePaths: true };
  const rules = ignore(options);
  for (const file of [excludesFile, join(location.commonDir, "info", "exclude")])
    rules.add(rulesFor(path, "", readList(file)));
  const directories: ByteString[] = [];
  for (let directory = path; directory !== ""; directories.unshift(directory))
    directory = parentOf(directory);
  for (const directory of directories) {
    const prefix = directory && `${directory}/`;
    rules.add(rulesFor(path, prefix, files.bytes(`${prefix}.gitignore`)?.toString("latin1") ?? ""));
  }
  return rules.ignores(path);
}

/** The rules of the list in `directory` that could bear on `path`, rewritten to hold from the root. */
function rulesFor(path: ByteString, directory: ByteString, list: ByteString): string[] {
  const lowerPath = `/${path}/`.toLowerCase();
  return list
    .replace(/^\xef\xbb\xbf/, "")
    .split(/\r?\n/)
    .flatMap((line) => {
      const [, negation = "", pattern = ""] = /^(!?)(.*)$/s.exec(line) ?? [];
      if (line.startsWith("#") || pattern.trim() === "") return [];
      // Compiling a rule is what takes time, and most have a plain word that the path lacks.
      const words = pattern
        .trimEnd()
        .toLowerCase()
        .replace(/[[\\].*/s, "")
        .split(/[*?/]/);
      if (!words.every((word) => lowerPath.includes(word))) return [];
      if (directory === "") return [line];
      const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
      return [
        `${negation}/${directory.replace(/[\\*?[]/g, "\\$&")}${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`,
      ];
    });
}

/** A list that is missing or unreadable ignores nothing, as for Git. */
function readList(path: string): ByteString {
  try {
    using file = openRegularFile(realPath(path), constants.O_RDONLY);
    return readFileSync(file.fd, "latin1");
  } catch (error) {
    if (isSystemError(error)) return "";
    throw error;
  }
}
