// Finds a Run's work in a file of a commit that is not as the Run left it. A journal has only the file's hash, so the
// content is looked for: in other commits, in the worktree, and by making the commit's change where a Run started.
import { applyPatch, structuredPatch } from "diff";
import { LineTable } from "../../attribution/lines.ts";
import { changesIn, type TreeChange } from "../../git/checkpoint/content.ts";
import type { Commit } from "../../git/commit.ts";
import { toText } from "../../git/file-names.ts";
import { git } from "../../git/git.ts";
import { withBlobs } from "../../git/line-history.ts";
import { localObjects, logCommits, readReflog } from "../../git/local-history.ts";
import { digest } from "../../protocol/digest.ts";
import type { Output } from "../../reports/lineage.ts";
import type { Run } from "../../run/run.ts";
import { readWorktreeFile } from "../origins/blame.ts";
import { startSecondOf } from "./merged.ts";

const MAX_FILE_BYTES = 1024 * 1024;
/** Of each file, besides those that the commit and the Runs started from. */
const MAX_VERSIONS = 32;
const MAX_EDITS = 1000;
const FILES_AT_ONCE = 16;
const NO_FILE = Buffer.alloc(0);

interface Writer {
  run: Run;
  local: boolean;
  archive: string | null;
  /** Oldest first. */
  outputs: Output[];
}

/** `lines` are the files in which the commit adds lines of the Run's. For `path`, the Run's content is lost. */
export type EditedFiles = Record<"lines" | "path", string[]>;

const baseOf = ({ run }: Writer): string => run.initialGit.totals.head;

export async function findEditedFiles(
  root: string,
  commit: Commit,
  writers: Writer[],
): Promise<Map<Run, EditedFiles>> {
  const found = new Map<Run, EditedFiles>(writers.map(({ run }) => [run, { lines: [], path: [] }]));
  const lastHashes = new Map(
    writers.map((writer) => [
      writer,
      new Map(writer.outputs.filter(({ observed }) => observed).map(({ path, sha256 }) => [path, sha256])),
    ]),
  );
  const writersOf = ({ path }: TreeChange) =>
    writers.filter((each) => lastHashes.get(each)?.get(toText(path)));
  const changes = (commit.changes ?? []).filter((change) => writersOf(change).length > 0);
  if (changes.length === 0) return found;

  const since = Math.min(...writers.map(({ run }) => startSecondOf(run))) / 1000;
  const [reflog, carriers, log, bases] = await Promise.all([
    readReflog(root),
    archivedIn(root, commit, writers),
    logCommits(
      root,
      ["--all", "--reflog", "--full-history", `--max-age=${since}`],
      changes.map(({ path }) => path),
    ),
    blobsAtBases(root, commit, writers.map(baseOf)),
  ]);
  const startOf = (writer: Writer, { path, baseBlob }: TreeChange) =>
    bases.has(baseOf(writer)) ? (bases.get(baseOf(writer))?.get(path) ?? baseBlob) : undefined;
  // Without the Run's content, only where the change was committed tells it from a colleague's to the same file.
  const isFromItsWorktree = (writer: Writer, { path, blob }: TreeChange) =>
    carriers.includes(writer) ||
    (writer.local && log.some(({ id, blobs }) => reflog.made.has(id) && blobs.get(path) === blob));
  const blobsOf = (change: TreeChange) => [
    change.baseBlob,
    change.blob,
    ...writersOf(change).flatMap((writer) => startOf(writer, change) ?? []),
    ...log.flatMap(({ blobs }) => blobs.get(change.path) ?? []).slice(-MAX_VERSIONS),
  ];

  const local = await localObjects(root, "blob", changes.flatMap(blobsOf));
  for (let at = 0; at < changes.length; at += FILES_AT_ONCE) {
    const some = changes.slice(at, at + FILES_AT_ONCE);
    const blobs = new Map<string, Buffer>();
    const ids = [...new Set(some.flatMap(blobsOf)).intersection(local)];
    for await (const [id, bytes] of withBlobs(root, ids, String, MAX_FILE_BYTES)) blobs.set(id, bytes);
    const read = (id = "") => (/^0+$/.test(id) ? NO_FILE : blobs.get(id));

    for (const change of some) {
      const path = toText(change.path);
      const [before, after] = [read(change.baseBlob), read(change.blob)];
      const starts = new Set(writersOf(change).flatMap((writer) => read(startOf(writer, change)) ?? []));
      const versions = [
        ...blobsOf(change).map(read),
        readWorktreeFile(root, path),
        ...(before && after ? replayed(before, after, [...starts]) : []),
      ];
      const byHash = new Map(versions.flatMap((bytes) => (bytes ? [[digest(bytes), bytes] as const] : [])));
      for (const writer of writersOf(change)) {
        const written = byHash.get(lastHashes.get(writer)?.get(path) ?? "");
        const start = read(startOf(writer, change));
        if (written && before && after && start) {
          if (addSameLine([before, after], [start, written])) found.get(writer.run)?.lines.push(path);
        } else if (startOf(writer, change) === change.baseBlob && isFromItsWorktree(writer, change))
          found.get(writer.run)?.path.push(path);
      }
    }
  }
  return found;
}

/** The writers whose archives the commit holds. */
async function archivedIn(root: string, { id }: Commit, writers: Writer[]): Promise<Writer[]> {
  const folders = writers.flatMap(({ archive }) => archive ?? []);
  if (folders.length === 0) return [];
  const held = String(await git(root, ["ls-tree", "--name-only", "-z", id, "--", ...folders])).split("\0");
  return writers.filter(({ archive }) => archive !== null && held.includes(archive));
}

/** For each of `bases` that is here, its blob at each path where it differs from the commit's parent. */
async function blobsAtBases(root: string, { parent }: Commit, bases: string[]) {
  const blobs = new Map<string, Map<string, string>>();
  for (const base of await localObjects(root, "commit", bases)) {
    const changes = base === parent ? [] : await changesIn(root, parent, base);
    blobs.set(base, new Map(changes.map(({ path, blob }) => [path, blob])));
  }
  return blobs;
}

/** Each of `starts` with the change from `before` to `after` made to it, where that applies. */
function replayed(before: Buffer, after: Buffer, starts: Buffer[]): Buffer[] {
  const others = starts.filter((start) => start !== before);
  if (others.length === 0) return [];
  const options = { context: 1, maxEditLength: MAX_EDITS };
  const patch = structuredPatch("", "", before.toString("latin1"), after.toString("latin1"), "", "", options);
  return others.flatMap((start) => {
    const text = patch && applyPatch(start.toString("latin1"), patch);
    return typeof text === "string" ? [Buffer.from(text, "latin1")] : [];
  });
}

/** Whether two changes add a line in common, other than one that anyone might write. */
function addSameLine(...changes: [before: Buffer, after: Buffer][]): boolean {
  const table = new LineTable();
  const idsOf = (bytes: Buffer) => new Set(table.read(bytes).ids);
  return changes
    .map(([before, after]) => idsOf(after).difference(idsOf(before)))
    .reduce((a, b) => a.intersection(b))
    .values()
    .some((id) => !table.isCommon(id));
}
