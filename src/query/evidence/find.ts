// Finds the evidence that this clone has: in refs, and in files under `.slipway/changes/`. Anyone may have put it
// there, so a piece that cannot be read is passed on with its problem, and never stops the search.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { toText } from "../../git/file-names.ts";
import { git } from "../../git/git.ts";
import { withBlobs } from "../../git/line-history.ts";
import { localObjects } from "../../git/local-history.ts";
import { describeObjects, type GitObject } from "../../git/objects.ts";
import { isEvidenceRef, listRefs, OUR_REFS } from "../../git/refs.ts";
import { remoteNames } from "../../git/transport.ts";
import { ARCHIVE } from "../../git/tree.ts";
import { readSmallFile } from "../../platform/disk.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { together } from "../../platform/process.ts";
import { isSystemError } from "../../platform/system-error.ts";
import { AttestationError, MAX_ATTESTATION, type Signed } from "../../protocol/dsse.ts";
import {
  EVIDENCE_TYPE,
  type Evidence,
  type EvidenceStatement,
  parseEvidence,
} from "../../protocol/evidence.ts";
import { ARCHIVES } from "../archives.ts";
import { EVIDENCE_FILE, evidenceRef, mirroredEvidence } from "./refs.ts";

/** `source` is a ref's name or a file's path. `problem` is the rest of a sentence about it. */
export type FoundEvidence =
  | { source: string; signed: Signed<EvidenceStatement> }
  | { source: string; signed?: undefined; problem: string };

export interface EvidenceSearch {
  /** Whose committed files are searched, beside the worktree's untracked ones. */
  commit: string | undefined;
  /** Only the refs that are named after this tree. */
  tree?: string;
  /** Whether a partial clone downloads the committed files that it lacks. Otherwise they are passed over. */
  mayDownload?: boolean;
  /** Asked of a statement's bytes, which is far cheaper than parsing thousands that do not matter. */
  isWanted?(statement: Buffer, source: string): boolean;
}

/** One at a time, so that only those which the caller keeps stay in memory. No signature is checked here. */
export async function* findEvidence(root: string, search: EvidenceSearch): AsyncGenerator<FoundEvidence> {
  const { commit, tree, mayDownload = false, isWanted = () => true } = search;
  const [refs, committed, untracked] = await together([
    evidenceRefs(root, tree),
    commit === undefined ? [] : committedFiles(root, commit, mayDownload),
    untrackedFiles(root),
  ]);
  function* inFile(source: string, bytes: Buffer | undefined) {
    const statement = bytes && statementIn(bytes);
    // That folder also holds files of other kinds.
    if (bytes && statement?.includes(EVIDENCE_TYPE) && isWanted(statement, source))
      yield parse(source, bytes);
  }

  const unread = new Set(refs);
  for await (const [stored, bytes] of withBlobs(
    root,
    [...refs, ...committed],
    ({ object }) => object,
    MAX_ATTESTATION,
  )) {
    if (!unread.delete(stored)) yield* inFile(stored.source, bytes);
    else if (isWanted(statementIn(bytes), stored.source)) yield parse(stored.source, bytes);
  }
  for (const { source } of unread) yield { source, problem: NO_FILE };
  for (const path of untracked) yield* inFile(path, readUntracked(join(root, path)));
}

/** One root commit in common is enough. If either clone is shallow, nothing is known. */
export const isOfAnotherRepository = (
  { repository: { root_commits } }: Evidence,
  roots: string[] | null,
): boolean => roots !== null && root_commits !== null && !root_commits.some((each) => roots.includes(each));

export const NO_FILE = `holds no ${EVIDENCE_FILE} of up to ${MAX_ATTESTATION} bytes`;

/** Of the targets of some refs, those that `findEvidence` could not read. It takes one process, and reads no file. */
export async function targetsWithoutEvidence(root: string, targets: string[]): Promise<Set<string>> {
  const objects = await describeObjects(root, targets.map(fileAt));
  const isReadable = (object?: GitObject) => object?.type === "blob" && object.size <= MAX_ATTESTATION;
  return new Set(targets.filter((target) => !isReadable(objects.get(fileAt(target)))));
}

const fileAt = (target: string): string => `${target}:${EVIDENCE_FILE}`;

async function evidenceRefs(root: string, tree: string | undefined) {
  // A repository that others push to has their refs under the names that they gave, and not as mirrors.
  const prefixes =
    tree === undefined
      ? [OUR_REFS]
      : [evidenceRef(tree, ""), ...(await remoteNames(root)).map((remote) => mirroredEvidence(remote, tree))];
  return [...(await listRefs(root, prefixes))]
    .filter(([name]) => isEvidenceRef(name))
    .map(([source, target]) => ({ source, object: fileAt(target) }));
}

const mayBeEvidence = (path: string): boolean => path.endsWith(".json") && !path.startsWith(`${ARCHIVES}/`);

async function listed(root: string, args: string[]): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  await git(root, [...args, "--", ARCHIVE], { onStdout: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

async function committedFiles(root: string, commit: string, mayDownload: boolean) {
  const entries = (await listed(root, ["ls-tree", "-r", "-z", commit])).toString("latin1");
  const files = Array.from(entries.matchAll(/\d+ \w+ (\w+)\t([^\0]+)\0/g), ([, object = "", path = ""]) => ({
    source: toText(path),
    object,
  })).filter(({ source }) => mayBeEvidence(source));
  if (mayDownload || files.length === 0) return files;
  const local = await localObjects(
    root,
    "blob",
    files.map(({ object }) => object),
  );
  return files.filter(({ object }) => local.has(object));
}

async function untrackedFiles(root: string): Promise<string[]> {
  if (!existsSync(join(root, ARCHIVE))) return [];
  return String(await listed(root, ["ls-files", "-z", "--others"]))
    .split("\0")
    .filter(mayBeEvidence);
}

function readUntracked(path: string): Buffer | undefined {
  try {
    return readSmallFile(nativeDisk(), path, MAX_ATTESTATION);
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** The payload of an envelope, or else all the bytes. */
function statementIn(bytes: Buffer): Buffer {
  try {
    const payload: unknown = JSON.parse(new TextDecoder().decode(bytes))?.payload;
    return typeof payload === "string" ? Buffer.from(payload, "base64") : bytes;
  } catch {
    return bytes;
  }
}

function parse(source: string, bytes: Buffer): FoundEvidence {
  try {
    return { source, signed: parseEvidence(new TextDecoder().decode(bytes)) };
  } catch (error) {
    if (error instanceof AttestationError) return { source, problem: error.message };
    throw error;
  }
}
