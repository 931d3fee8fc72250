// The difference of one file as data, and as a patch in Git's format. Names and lines are byte strings, one Latin-1
// character for each byte, since neither need be UTF-8.

export interface FileDiff {
  path: string;
  /** Differs from `path` for a file that was moved. */
  oldPath: string;
  /** Git's mode and blob ID. Null where there is no file. */
  before: PatchSide | null;
  after: PatchSide | null;
  hunks: Hunk[];
  /** Null for text. Empty unless a patch that can be applied was asked for. */
  binaryPatch: string[] | null;
}

export interface PatchSide {
  mode: string;
  blob: string;
}

interface Hunk {
  /** Such as `@@ -1,3 +1,4 @@ function parse() {`. */
  header: string;
  /** Each starts with a space, `+` or `-`, or with a backslash for Git's note of a missing final line feed. */
  lines: string[];
}

/** `body` is what Git printed after the file's header. */
export function parsePatchBody(body: string[]): Pick<FileDiff, "hunks" | "binaryPatch"> {
  if (body[0]?.startsWith("Binary")) return { hunks: [], binaryPatch: [] };
  if (body[0]?.startsWith("GIT")) return { hunks: [], binaryPatch: body };
  const hunks: Hunk[] = [];
  for (const line of body) {
    if (line.startsWith("@@")) hunks.push({ header: line, lines: [] });
    else hunks.at(-1)?.lines.push(line);
  }
  return { hunks, binaryPatch: null };
}

export function lineCountsOf({ hunks }: FileDiff): { added: number; removed: number } {
  const count = (sign: string) =>
    hunks.reduce((sum, { lines }) => sum + lines.filter((line) => line.startsWith(sign)).length, 0);
  return { added: count("+"), removed: count("-") };
}

export function fileStatusOf({ path, oldPath, before, after }: FileDiff) {
  if (!before) return "added";
  if (!after) return "deleted";
  return path === oldPath ? "modified" : "renamed";
}

const NEEDS_QUOTING = /[^ !#-[\]-~]/g;

/** As Git writes a name that has a control, a quote, a backslash or a byte beyond ASCII. */
const quotedName = (name: string): string =>
  name.search(NEEDS_QUOTING) < 0
    ? name
    : `"${name.replace(NEEDS_QUOTING, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;

/** All that precedes the hunks or the binary patch. */
export function patchHeader(file: FileDiff, quote = quotedName): string[] {
  const { path, oldPath, before, after, hunks, binaryPatch } = file;
  const [a, b] = [quote(`a/${oldPath}`), quote(`b/${path}`)];
  const lines = [`diff --git ${a} ${b}`];
  const isSameMode = before?.mode === after?.mode;
  if (!before) lines.push(`new file mode ${after?.mode}`);
  else if (!after) lines.push(`deleted file mode ${before.mode}`);
  else if (!isSameMode) lines.push(`old mode ${before.mode}`, `new mode ${after.mode}`);
  if (path !== oldPath) lines.push(`rename from ${quote(oldPath)}`, `rename to ${quote(path)}`);
  if (before?.blob === after?.blob) return lines;

  const none = "0".repeat((before ?? after)?.blob.length ?? 0);
  // Only a binary patch needs the whole IDs.
  const id = (side: PatchSide | null) => (side?.blob ?? none).slice(0, binaryPatch?.length ? undefined : 12);
  lines.push(`index ${id(before)}..${id(after)}${isSameMode ? ` ${after?.mode}` : ""}`);
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  // The tab tells `patch` where a name with a space ends.
  const ended = (name: string) => (name.includes(" ") ? `${name}\t` : name);
  if (hunks.length > 0) lines.push(`--- ${ended(from)}`, `+++ ${ended(to)}`);
  if (binaryPatch?.length === 0) lines.push(`Binary files ${from} and ${to} differ`);
  return lines;
}

export const formatPatch = (files: FileDiff[]): string =>
  files
    .flatMap((file) => [
      ...patchHeader(file),
      ...file.hunks.flatMap(({ header, lines }) => [header, ...lines]),
      ...(file.binaryPatch ?? []),
    ])
    .map((line) => `${line}\n`)
    .join("");
