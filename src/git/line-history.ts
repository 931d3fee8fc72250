// What Git knows of lines: which commit brought each, and which a range added.
import { together } from "../platform/process.ts";
import { inGroups } from "../protocol/limits.ts";
import { toText } from "./file-names.ts";
import { git } from "./git.ts";
import { describeObjects, readObjects } from "./objects.ts";

const TIMEOUT_MS = 600_000;
const BATCH_BYTES = 32 * 1024 * 1024;
const SUBMODULE = "160000";

/** As Latin-1, with no limit on its size. */
async function output(root: string, args: string[]): Promise<string> {
  const chunks: Uint8Array[] = [];
  await git(root, args, { timeoutMs: TIMEOUT_MS, onStdout: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks).toString("latin1");
}

/** The lines of a file that one commit brought. */
export interface BlamedCommit {
  commit: string;
  /** When it was committed, in milliseconds. */
  time: number;
  /** The file's name in that commit. */
  path: string;
  /** Counted from 0: where each is now, and where it was in that commit. */
  lines: { now: number; original: number }[];
}

export async function blameCommits(root: string, commit: string, path: string): Promise<BlamedCommit[]> {
  // Either setting would give a line to a commit that does not hold it.
  const options = ["--incremental", "--no-ignore-revs-file", "--no-textconv"];
  const text = await output(root, ["blame", ...options, commit, "--", path]);
  const times = new Map<string, number>();
  const found = new Map<string, BlamedCommit>();
  const entry = /([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n((?:[^\n]*\n)*?)filename ([^\n]*)\n/gy;
  for (const [, id = "", original, now, count, headers = "", name = ""] of text.matchAll(entry)) {
    if (!times.has(id)) times.set(id, Number(/(?:^|\n)committer-time (\d+)/.exec(headers)?.[1] ?? 0) * 1000);
    const key = `${id} ${name}`;
    const blamed = found.get(key) ?? { commit: id, time: times.get(id) ?? 0, path: unquote(name), lines: [] };
    found.set(key, blamed);
    for (let step = -1; step < Number(count) - 1; step++)
      blamed.lines.push({ now: Number(now) + step, original: Number(original) + step });
  }
  return [...found.values()];
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Git writes an unusual name as a string in C. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return toText(name);
  const unescaped = (_: string, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code);
  return toText(name.slice(1, -1).replace(/\\([0-7]{3}|.)/g, unescaped));
}

export interface FileDifference {
  path: string;
  /** The name that it was renamed from. */
  oldPath: string | null;
  status: "added" | "modified" | "renamed" | "deleted";
  /** Null for a deleted file or a submodule. */
  blob: string | null;
  /** Counted from 0. None for a binary file. */
  added: number[];
}

const STATUSES: Record<string, FileDifference["status"]> = { A: "added", D: "deleted", R: "renamed" };
const RAW_ENTRY = /:\d+ (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/g;

/** The same lines as `git diff` shows as added. `base` is null for the first commit. */
export async function differencesBetween(
  root: string,
  base: string | null,
  tip: string,
): Promise<FileDifference[]> {
  const diff = ["diff-tree", "-r", "-M", "--no-commit-id"];
  const ends = base === null ? ["--root", tip, "--"] : [base, tip, "--"];
  const [raw, patch] = await together([
    output(root, [...diff, "-z", ...ends]),
    output(root, [...diff, "--unified=0", "--full-index", ...ends]),
  ]);
  const added = addedByBlobs(patch);
  return Array.from(
    raw.matchAll(RAW_ENTRY),
    ([, mode, old = "", blob = "", oldPath, letter = "R", path = ""]) => {
      const hasContent = letter !== "D" && mode !== SUBMODULE;
      // A file that becomes a symlink, or the reverse, is shown as deleted and added.
      const key = `${letter === "T" ? "0".repeat(old.length) : old}..${blob}`;
      return {
        path: toText(path),
        oldPath: oldPath === undefined ? null : toText(oldPath),
        status: STATUSES[letter] ?? "modified",
        blob: hasContent ? blob : null,
        added: (hasContent && added.get(key)) || [],
      };
    },
  );
}

/**
 * The added line numbers, by `old..new` blob IDs. Each content line of a patch has a prefix, so none can look like a
 * header.
 */
function addedByBlobs(patch: string): Map<string, number[]> {
  const added = new Map<string, number[]>();
  let lines: number[] = [];
  for (const [, blobs, start, count = 1] of patch.matchAll(
    /\n(?:index (\w+\.\.\w+)|@@ \S+ \+(\d+)(?:,(\d+))?)/g,
  )) {
    if (blobs === undefined)
      for (let step = 0; step < Number(count); step++) lines.push(Number(start) - 1 + step);
    else {
      lines = [];
      added.set(blobs, lines);
    }
  }
  return added;
}

/** Maps each file's new name to the names that it was renamed from in the commits of `base..tip`. */
export async function renamesIn(root: string, base: string, tip: string): Promise<Map<string, string[]>> {
  const options = ["--format=", "--no-show-signature", "--raw", "--no-abbrev", "-z", "-M", "--diff-filter=R"];
  return byNewName(await output(root, ["log", ...options, `${base}..${tip}`, "--"]));
}

/** The name at `commit` of a file that `git mv` has renamed since. */
export async function stagedRename(root: string, commit: string, path: string): Promise<string | undefined> {
  const raw = await output(root, ["diff-index", "--cached", "-z", "-M", "--diff-filter=R", commit, "--"]);
  return byNewName(raw).get(path)?.[0];
}

function byNewName(raw: string): Map<string, string[]> {
  const renames = new Map<string, string[]>();
  for (const [, , , , from = "", , to = ""] of raw.matchAll(RAW_ENTRY))
    renames.set(toText(to), [...(renames.get(toText(to)) ?? []), toText(from)]);
  return renames;
}

/** Each item with the blob that it names, a bounded amount at a time. One that is missing or over `limit` is left out. */
export async function* withBlobs<Item>(
  root: string,
  items: Item[],
  nameOf: (item: Item) => string,
  limit: number,
): AsyncGenerator<[Item, Buffer]> {
  // Git would take a line feed for the start of another name.
  const objects = await describeObjects(
    root,
    items.map(nameOf).filter((name) => !name.includes("\n")),
  );
  const found = items.flatMap((item) => {
    const object = objects.get(nameOf(item));
    return object?.type === "blob" && object.size <= limit ? [{ item, object }] : [];
  });
  for (const group of inGroups(found, ({ object }) => object.size, BATCH_BYTES)) {
    const contents = await readObjects(
      root,
      group.map(({ object }) => object),
    );
    for (const { item, object } of group) {
      const bytes = contents.get(object.id);
      if (bytes) yield [item, bytes];
    }
  }
}
