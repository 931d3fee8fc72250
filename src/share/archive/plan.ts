// Decides where a Run's archive goes and what is in it. Nothing is written here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readArrival } from "../../engine/arrival.ts";
import { readRun } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import type { History } from "../../engine/scan-history.ts";
import { type Disk, readSmallFile } from "../../platform/disk.ts";
import { realPath } from "../../platform/files.ts";
import { hexOf } from "../../protocol/digest.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import { SHORT_ID } from "../../protocol/fields.ts";
import { showRun } from "../../protocol/next.ts";
import { escapeControls, prefixWithin } from "../../protocol/text.ts";
import {
  ARCHIVES,
  type Archive,
  JOURNAL_FILE,
  listArchives,
  materialFile,
  obstacleTo,
  readArchive,
} from "../../query/archives.ts";
import { lineageOf } from "../../reports/lineage.ts";
import type { Run } from "../../run/run.ts";
import { isSlug, slugFrom } from "../../run/slug.ts";
import { filesUnder } from "../../store/directory.ts";
import { type SharedPart, textIn } from "../consent.ts";
import { partsOf, type RunCopy, readOwnCopy } from "../copy.ts";
import { refuse } from "../errors.ts";
import { haveSameBytes, relate } from "../merge.ts";
import { pagesOf } from "./pages.ts";

/** Git must neither convert nor ignore a byte of it, whatever the repository's own rules say. */
const GIT_RULES = {
  ".gitattributes": "* -text -ident -filter -working-tree-encoding -export-subst\n",
  ".gitignore": "!*\n",
};

/** No reader looks here, and Git is told to ignore it. */
export const DRAFTS = `${ARCHIVES}/.drafts`;
/** Where an archive waits while its successor is renamed into place. */
export const setAside = (runId: string): string => `${DRAFTS}/${runId}.old`;

/** Leaves room for the date and the ID within the 255 bytes of a file name. */
const MAX_SLUG_BYTES = 100;

export interface ArchivePlan {
  run: Run;
  /** From the top of the worktree. */
  folder: string;
  /** Each in pieces, so that the journal's lines need not be joined. */
  files: Map<string, Buffer[]>;
  parts: SharedPart[];
  declared: DeclaredDocument[];
  /** The folders of this Run's earlier archives, all of which go. */
  replaces: string[];
  isUpToDate: boolean;
}

export async function planArchive(repository: Repository, id: string): Promise<ArchivePlan> {
  const root = repository.workspace.worktree_root;
  const copy = await readOwnCopy(repository, id);
  const { run } = copy;
  if (run.state !== "ended") {
    const message = `Run ${id} is ${run.state}, and only one that has ended is archived. slipway push shares it as it is.`;
    throw refuse("run_not_ended", message, showRun(id));
  }
  const obstacle = obstacleTo(root, setAside(id));
  if (obstacle)
    throw refuse("archive_failed", `${obstacle} is a symlink or a file, so nothing is written under it.`);

  const earlier = listArchives(root, (each) => each === id, copy.journal.records);
  for (const archive of earlier) requireSuperseded(archive, copy);
  const replaces = earlier.map(({ folder }) => folder);
  const folder = await chooseFolder(repository, run, replaces);
  const before = new Map(
    (earlier.length > 0
      ? earlier
      : [readArchive(root, setAside(id), undefined, copy.journal.records)]
    ).flatMap((archive) => (archive ? filesBesideJournal(repository.disk, join(root, archive.folder)) : [])),
  );

  const declared = await declaredFiles(repository, copy);
  const { files, parts } = contentsOf(copy, declared, before);
  const [only, another] = earlier;
  const isUpToDate =
    only?.folder === folder &&
    !another &&
    !only.damage &&
    haveSameBytes(copy.journal.records, only.history.journal?.records ?? []) &&
    before.size === files.size &&
    files.entries().every(([name, bytes]) => before.get(name)?.equals(bytes));
  const pieces = new Map([
    [JOURNAL_FILE, copy.journal.records.map(({ line }) => line)],
    ...files.entries().map(([name, bytes]): [string, Buffer[]] => [name, [bytes]]),
  ]);
  return { run, folder, files: pieces, parts, declared, replaces, isUpToDate };
}

const filesBesideJournal = (disk: Disk, directory: string) =>
  filesUnder(disk, directory)
    .filter((name) => name !== JOURNAL_FILE)
    .map((name) => [name, readFileSync(join(directory, name))] as const);

/** Writing an older journal over an archive would lose records, or bring back what they redacted. */
function requireSuperseded({ folder, history, damage }: Archive, { run, journal }: RunCopy): void {
  const relation = relate(journal.records, history?.journal?.records ?? []);
  if (!damage?.isNewer && (relation === "same" || relation === "ahead")) return;
  throw refuse(
    "archive_conflict",
    `${escapeControls(folder)} has records of Run ${run.id} that this clone lacks, and is left as it is. Get them with slipway fetch, or delete that folder to archive the Run as it is here.`,
  );
}

function plainName({ createdAt, slug }: Run): string {
  const safe = prefixWithin((isSlug(slug) ? slug : slugFrom(slug)).normalize(), MAX_SLUG_BYTES);
  // Windows drops a full stop from the end of a name.
  return `${new Date(createdAt).toISOString().slice(0, 10)}-${safe.replace(/\.+$/, "")}`;
}

/** A name as a case-insensitive file system would compare it. */
const fold = (name: string): string => name.normalize().toLowerCase();

/** A listing would read `run` a second time, and hold every journal at once. */
async function hasOlderRunOfSameName(repository: Repository, run: Run): Promise<boolean> {
  const order = ({ createdAt, id }: Run) => `${new Date(createdAt).toISOString()} ${id}`;
  for (const id of repository.store.ids().filter((each) => each !== run.id)) {
    const other = await readRun(repository, id).catch((error) => {
      if (!(error instanceof SlipwayError)) throw error;
    });
    if (
      other?.state === "ended" &&
      fold(plainName(other)) === fold(plainName(run)) &&
      order(other) < order(run)
    )
      return true;
  }
  return false;
}

/** Of Runs with the same date and slug, the oldest gets the plain name even if it is archived later, or on another branch. */
async function chooseFolder(repository: Repository, run: Run, own: string[]): Promise<string> {
  const name = plainName(run);
  const choices = [name, `${name}-${run.id.slice(0, SHORT_ID)}`, `${name}-${run.id}`];
  const kept = choices.find((each) => own.includes(`${ARCHIVES}/${each}`));
  if (kept) return `${ARCHIVES}/${kept}`;

  const [disk, directory] = [repository.disk, join(repository.workspace.worktree_root, ARCHIVES)];
  const taken = new Set(disk.kind(directory) === "missing" ? [] : disk.list(directory).map(fold));
  if (await hasOlderRunOfSameName(repository, run)) taken.add(fold(name));
  const free = choices.find((each) => !taken.has(fold(each)));
  if (!free) throw refuse("archive_conflict", `${ARCHIVES}/${choices.at(-1)} is in the way. Move it.`);
  return `${ARCHIVES}/${free}`;
}

/**
 * `files` are those beside the journal. What `before` has beyond our own stays: a declared file that is gone
 * since, or someone's notes.
 */
function contentsOf(copy: RunCopy, declared: DeclaredDocument[], before: Map<string, Buffer>) {
  const parts = partsOf(copy, materialFile);
  const files = new Map<string, Buffer>();
  for (const [digest, text] of copy.materials) files.set(materialFile(hexOf(digest)), Buffer.from(text));

  const add = (name: string, bytes: Buffer, about?: string, source?: string) => {
    files.set(name, bytes);
    const remedy = `Take it out of ${escapeControls(source ?? "")}.`;
    // Pages need no search for credentials: they repeat the journal and the chapters, which are searched.
    parts.push({
      name,
      bytes: bytes.length,
      about,
      passages: source ? [{ content: textIn(bytes), remedy }] : [],
    });
  };
  for (const [name, text] of [...pagesOf(copy), ...Object.entries(GIT_RULES)]) add(name, Buffer.from(text));
  for (const { name, content, role, path } of declared) if (content) add(name, content, `the ${role}`, path);
  for (const [name, bytes] of before) {
    if (!files.has(name) && !name.startsWith("materials/"))
      add(name, bytes, "kept from the earlier archive", `the archive's ${name}`);
  }
  return { files, parts };
}

const ROLES = ["design", "tasks", "spec"];
const MAX_FILE = 16 * 1024 * 1024;

export interface DeclaredDocument {
  path: string;
  role: string;
  /** Its name in the archive. */
  name: string;
  /** Undefined if it is left out. */
  content: Buffer | undefined;
  /** `same` or `changed` since the Run last hashed it, or else why it has no hash. */
  status: string;
}

/** The design, tasks and spec files that a Run declared, as they are in the worktree. */
async function declaredFiles(repository: Repository, history: History): Promise<DeclaredDocument[]> {
  const roles = new Map<string, string>();
  for (const event of history.run.declarations) {
    for (const { path, role } of [...event.reads, ...event.writes])
      if (role !== null && ROLES.includes(role)) roles.set(path, role);
  }
  if (roles.size === 0) return [];
  const recorded = lastHashes(history);
  // A journal from elsewhere can name any file here, such as one with keys. So a fetched Run's file is
  // copied only if the journal has its hash, which the sender could not know otherwise.
  const isFetched = readArrival(repository, history.run.id) !== undefined;
  const root = repository.workspace.worktree_root;
  return (await repository.worktree.hashFiles([...roles.keys()], "follow")).map(
    ({ path, sha256, reason }) => {
      const status = reason ?? (sha256 === recorded.get(path) ? "same" : "changed");
      const isTaken = status === "same" || (status === "changed" && !isFetched);
      const content = isTaken
        ? readSmallFile(repository.disk, realPath(join(root, path)), MAX_FILE)
        : undefined;
      // No `.gitignore`, `.gitattributes` or `..` may take effect inside the archive. So `.x` becomes `_.x`, and `_.x` becomes `__.x`.
      const name = `files/${path.replace(/(^|[/\\])(?=_*\.)/g, "$1_")}`;
      return { path, role: roles.get(path) ?? "", name, content, status };
    },
  );
}

function lastHashes({ run, records }: History): Map<string, string | null> {
  const files = lineageOf(run, records).flatMap(({ inputs, outputs }) => [
    ...inputs.filter(({ kind }) => kind === "file").map(({ name, sha256 }) => [name, sha256] as const),
    ...outputs.map(({ path, sha256 }) => [path, sha256] as const),
  ]);
  return new Map(files);
}
