// A Run as a remote holds it: one commit with no parent, so that no earlier version is reachable from it.
// Its tree is flat. A name in it is only ever compared, never used as a path.

import * as v from "valibot";
import { neededMaterials } from "../../engine/chapters.ts";
import { historyFromBytes } from "../../engine/scan-history.ts";
import {
  commitFiles,
  describeObjects,
  type GitObject,
  parseTree,
  readObjects,
  streamBlob,
} from "../../git/objects.ts";
import type { RunRef } from "../../git/refs.ts";
import { jsonObjectIn } from "../../platform/lines.ts";
import { noteGarbage } from "../../platform/runtime.ts";
import { hexOf } from "../../protocol/digest.ts";
import { RUN_ID_PATTERN } from "../../protocol/fields.ts";
import { inGroups, MAX_CHAPTER } from "../../protocol/limits.ts";
import { materialDigest } from "../../protocol/source/catalog.ts";
import { clip, escapeControls } from "../../protocol/text.ts";
import { JOURNAL_FILE, MAX_COPY } from "../../query/archives.ts";
import { type Bytes, bytesOf, bytesOfPieces, LINE_FEED } from "../../store/journal.ts";
import type { RunCopy, SealedHistory } from "../copy.ts";
import { holdsRedactedText, type StoredRecords } from "../merge.ts";

const ORIGIN_FILE = "origin.json";
export const materialEntry = (hex: string): string => `material-${hex}`;
const MATERIAL_FILE = /^material-[0-9a-f]{64}$/;

/** Room for some ten thousand chapters. */
const MAX_TREE = 1024 * 1024;
/** How much one Git process is asked for, and so about how much is in memory at once. */
const GROUP = 64 * 1024 * 1024;

/** A journal over this size is worth a Git process of its own, if that spares holding it twice. */
const LARGE_JOURNAL = 8 * 1024 * 1024;

export const OBJECT_ID = /^[0-9a-f]{40}(?:[0-9a-f]{24})?$/;
const originFile = v.object({ root_commits: v.nullable(v.array(v.pipe(v.string(), v.regex(OBJECT_ID)))) });

export interface RemoteCopy extends RunCopy {
  /** Of the clone that sent it; null if that could not tell. */
  rootCommits: string[] | null;
}

export function commitCopy(
  root: string,
  { run, journal, materials }: RunCopy,
  rootCommits: RemoteCopy["rootCommits"],
): Promise<string> {
  const files = new Map([
    [JOURNAL_FILE, journal.records.map(({ line }) => line)],
    [ORIGIN_FILE, [Buffer.from(`${JSON.stringify({ root_commits: rootCommits })}\n`)]],
    ...[...materials].map(([digest, text]): [string, Buffer[]] => [
      materialEntry(hexOf(digest)),
      [Buffer.from(text)],
    ]),
  ]);
  return commitFiles(root, files, `Run ${run.id}`, new Date(run.updatedAt));
}

/** Why a ref holds no Run: a clause in plain text. */
type Problem = string;

/** The files of a Run's commit, by name. */
type RefFiles = Map<string, Bytes>;

/**
 * The number of Git processes depends on the bytes, not on the refs. `knownOf` gives the records of another copy of
 * a Run that is in memory already.
 */
export async function* readRefFiles(
  root: string,
  refs: RunRef[],
  knownOf: (runId: string) => StoredRecords = () => [],
): AsyncGenerator<[RunRef, RefFiles | Problem]> {
  const treeName = ({ target }: RunRef) => `${target}^{tree}`;
  const trees = await describeObjects(root, refs.map(treeName));
  const treeOf = (ref: RunRef) => {
    const tree = trees.get(treeName(ref));
    return tree && tree.size <= MAX_TREE ? tree : undefined;
  };
  for (const group of inGroups(refs, (ref) => treeOf(ref)?.size ?? 0, GROUP / 16)) {
    const listings = await listFiles(root, group.map(treeOf));
    const blobsOf = (files: Listing) => (typeof files === "string" ? [] : [...files.values()]);
    const all = group.map((ref, index) => ({ ref, files: listings[index] as Listing }));
    for (const batch of inGroups(all, ({ files }) => totalSize(blobsOf(files)), GROUP)) {
      const isStreamed = ({ runId }: RunRef, { size }: GitObject) =>
        size > LARGE_JOURNAL && knownOf(runId).length > 0;
      const blobs = await readObjects(
        root,
        batch.flatMap(({ ref, files }) => blobsOf(files).filter((blob) => !isStreamed(ref, blob))),
      );
      for (const { ref, files } of batch) {
        const contents: RefFiles = new Map();
        for (const [name, blob] of typeof files === "string" ? [] : files) {
          const bytes = isStreamed(ref, blob)
            ? await streamJournal(root, blob, knownOf(ref.runId))
            : bytesOf(blobs.get(blob.id) ?? Buffer.alloc(0));
          contents.set(name, bytes);
        }
        yield [ref, typeof files === "string" ? files : contents];
      }
    }
  }
}

/** Reads a journal's blob, keeping only the lines that differ from `known`. In place of the others it refers to those. */
async function streamJournal(root: string, blob: GitObject, known: StoredRecords): Promise<Bytes> {
  const lines: Buffer[] = [];
  let pending: Buffer[] = [];
  await streamBlob(root, blob, (chunk) => {
    let rest = Buffer.from(chunk);
    for (let ours = known[lines.length]; ours && rest.includes(LINE_FEED); ours = known[lines.length]) {
      const end = rest.indexOf(LINE_FEED) + 1;
      const line = Buffer.concat([...pending, rest.subarray(0, end)]);
      lines.push(line.equals(ours.line) ? ours.line : line);
      [pending, rest] = [[], rest.subarray(end)];
    }
    pending.push(rest);
    noteGarbage(chunk.length);
  });
  return bytesOfPieces([...lines, ...pending]);
}

type Listing = Map<string, GitObject> | Problem;

const totalSize = (objects: GitObject[]): number => objects.reduce((sum, { size }) => sum + size, 0);

/** Every limit is applied here, before a file is read. */
async function listFiles(root: string, trees: (GitObject | undefined)[]): Promise<Listing[]> {
  const contents = await readObjects(
    root,
    trees.flatMap((tree) => tree ?? []),
  );
  const parsed = trees.map((tree) => tree && parseTree(tree.id, contents.get(tree.id) ?? Buffer.alloc(0)));
  const blobs = await describeObjects(
    root,
    parsed.flatMap((entries = []) => entries.map(({ id }) => id)),
  );
  return parsed.map((entries) => {
    if (!entries) return `it is no commit, or its tree is malformed or over ${MAX_TREE} bytes`;
    const files = new Map<string, GitObject>();
    for (const { mode, name, id } of entries) {
      const blob = blobs.get(id);
      if (name !== JOURNAL_FILE && name !== ORIGIN_FILE && !MATERIAL_FILE.test(name))
        return `it holds "${escapeControls(clip(name, 100))}", which is no part of a Run`;
      if (mode !== "100644" || blob?.type !== "blob") return `its ${name} is not a plain file`;
      if (name !== JOURNAL_FILE && blob.size > MAX_CHAPTER) return `its ${name} is over ${MAX_CHAPTER} bytes`;
      files.set(name, blob);
    }
    return totalSize([...files.values()]) > MAX_COPY + MAX_CHAPTER ? `it is over ${MAX_COPY} bytes` : files;
  });
}

export function contentOf(files: RefFiles, name: string): Buffer | undefined {
  const file = files.get(name);
  return file?.read(0, file.size());
}

/** A Run whose chain, texts and chapters all verify, or else why not. */
export function verifyRemoteCopy(
  runId: string,
  files: RefFiles | Problem,
  known: StoredRecords,
): RemoteCopy | Problem {
  if (!RUN_ID_PATTERN.test(runId)) return "its name is no Run's ID";
  if (typeof files === "string") return files;
  const [bytes, originBytes] = [files.get(JOURNAL_FILE), contentOf(files, ORIGIN_FILE)];
  if (!bytes) return `it has no ${JOURNAL_FILE}`;
  const { history, damage } = historyFromBytes(bytes, runId, known);
  if (damage) return `in its journal, ${escapeControls(damage.message)}`;
  if (holdsRedactedText((history as SealedHistory).journal.records))
    return "its journal still has a text that it says was redacted";
  const origin = v.safeParse(originFile, originBytes && jsonObjectIn(originBytes));
  if (!origin.success) return `its ${ORIGIN_FILE} is missing or malformed`;

  const materials = new Map<string, string>();
  for (const digest of neededMaterials(history.run)) {
    const text = contentOf(files, materialEntry(hexOf(digest)))?.toString();
    if (text === undefined || materialDigest(text) !== digest)
      return "one of its chapters is missing or changed";
    materials.set(digest, text);
  }
  return { ...(history as SealedHistory), materials, rootCommits: origin.output.root_commits };
}

/** `verifyRemoteCopy` for a single ref. */
export async function readRemoteCopy(
  root: string,
  ref: RunRef,
  known: StoredRecords = [],
): Promise<RemoteCopy | Problem> {
  const [entry] = await Array.fromAsync(readRefFiles(root, [ref], () => known));
  return verifyRemoteCopy(ref.runId, entry?.[1] ?? "it is gone", known);
}
