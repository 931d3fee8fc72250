// Decides where a Run's archive goes and what is in it. Nothing is written here.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readRun } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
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
import type { Run } from "../../run/run.ts";
import { isSlug, slugFrom } from "../../run/slug.ts";
import { filesUnder } from "../../store/directory.ts";
import { partsOf, type RunCopy, readOwnCopy } from "../copy.ts";
import { type Part, textIn } from "../disclosure.ts";
import { refuse } from "../errors.ts";
import { haveSameBytes, relate } from "../merge.ts";
import { type DeclaredFile, declaredFiles } from "./declared.ts";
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
  parts: Part[];
  declared: DeclaredFile[];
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

  const earlier = listArchives(root, (each) => each === id);
  for (const archive of earlier) requireSuperseded(archive, copy);
  const replaces = earlier.map(({ folder }) => folder);
  const folder = await chooseFolder(repository, run, replaces);
  const before = new Map(
    (earlier.length > 0 ? earlier : [readArchive(root, setAside(id))]).flatMap((archive) =>
      archive ? filesBesideJournal(join(root, archive.folder)) : [],
    ),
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

const filesBesideJournal = (directory: string) =>
  filesUnder(nativeDisk(), directory)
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

/** As a file system may compare names. */
const fold = (name: string): string => name.normalize().toLowerCase();

/** A listing would read `run` a second time, and hold every journal at once. */
async function hasOlderNamesake(repository: Repository, run: Run): Promise<boolean> {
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

/** Of namesakes, the oldest gets the plain name even if it is archived later, or on another branch. */
async function chooseFolder(repository: Repository, run: Run, own: string[]): Promise<string> {
  const name = plainName(run);
  const choices = [name, `${name}-${run.id.slice(0, SHORT_ID)}`, `${name}-${run.id}`];
  const kept = choices.find((each) => own.includes(`${ARCHIVES}/${each}`));
  if (kept) return `${ARCHIVES}/${kept}`;

  const [disk, directory] = [nativeDisk(), join(repository.workspace.worktree_root, ARCHIVES)];
  const taken = new Set(disk.kind(directory) === "missing" ? [] : disk.list(directory).map(fold));
  if (await hasOlderNamesake(repository, run)) taken.add(fold(name));
  const free = choices.find((each) => !taken.has(fold(each)));
  if (!free) throw refuse("archive_conflict", `${ARCHIVES}/${choices.at(-1)} is in the way. Move it.`);
  return `${ARCHIVES}/${free}`;
}

/**
 * `files` are those beside the journal. What `before` has beyond our own stays: a declared file that is gone
 * since, or someone's notes.
 */
function contentsOf(copy: RunCopy, declared: DeclaredFile[], before: Map<string, Buffer>) {
  const parts = partsOf(copy, materialFile);
  const files = new Map<string, Buffer>();
  for (const [digest, text] of copy.materials) files.set(materialFile(hexOf(digest)), Buffer.from(text));

  const add = (name: string, bytes: Buffer, about?: string, source?: string) => {
    files.set(name, bytes);
    const remedy = `Take it out of ${escapeControls(source ?? "")}.`;
    // A page has only what the journal and chapters have, and those are searched.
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
