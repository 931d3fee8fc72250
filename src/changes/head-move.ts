// How HEAD got from one look to the next. The reflog tells a commit that was made here from one that was only
// checked out, merged or pulled, which commit times cannot: they have whole seconds, and anyone can set them.
import { constants, readSync } from "node:fs";
import { join } from "node:path";
import type { ByteString } from "../git/file-names.ts";
import { openRegularFile } from "../platform/files.ts";
import { type Blob, blobOf } from "./blobs.ts";
import type { HardenedGit } from "./hardened-git.ts";

const MAX_REFLOG_BYTES = 16 * 1024 * 1024;
const MAX_REFLOG_ENTRIES = 2000;
const EMPTY_TREES: Record<number, string> = {
  40: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
  64: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
};

/** Reflog messages: a commit of what someone wrote, and a new commit of what other commits or patches hold. */
const WRITTEN = /^commit( \((initial|amend)\))?:/;
const COPIED = /^(commit \(cherry-pick\)|cherry-pick|revert|am):(?! fast-forward$)/;

interface Step {
  from: string | null;
  to: string;
  message: string;
}

export interface BlobChange {
  before: Blob | null;
  after: Blob | null;
}

export interface HeadMove {
  /** The difference between the two HEADs. */
  net: Map<ByteString, BlobChange>;
  /** What new commits did to each file, from the first that touched it to the last. */
  committed: Map<ByteString, BlobChange & { isCopied: boolean }>;
  isCommit: boolean;
  /** A reset may or may not have touched the worktree. */
  hasReset: boolean;
  /** False if no reflog tells how HEAD moved. */
  isExplained: boolean;
}

type Position = { head: string | null; reflogSize: number | null };

export async function explainHeadMove(git: HardenedGit, from: Position, to: Position): Promise<HeadMove> {
  const steps = readReflogFile(git, from, to) ?? (await askForReflog(git, from.head, to.head));
  const committed: HeadMove["committed"] = new Map();
  for (const step of steps) {
    if (!WRITTEN.test(step.message) && !COPIED.test(step.message)) continue;
    for (const [path, { before, after }] of await diffCommits(git, step.from, step.to)) {
      const earlier = committed.get(path);
      const isCopied =
        COPIED.test(step.message) ||
        (earlier !== undefined && (earlier.isCopied || earlier.after?.id !== before?.id));
      committed.set(path, { before: earlier ? earlier.before : before, after, isCopied });
    }
  }
  const isOneCommit =
    steps.length === 1 && steps[0]?.from === from.head && steps[0].to === to.head && committed.size > 0;
  return {
    net: isOneCommit ? committed : await diffCommits(git, from.head, to.head),
    committed,
    isCommit:
      steps.length > 0 &&
      steps.every(
        ({ message }) =>
          (WRITTEN.test(message) || COPIED.test(message)) && !message.startsWith("commit (amend)"),
      ),
    hasReset: steps.some(({ message, from, to }) => message.startsWith("reset:") && from !== to),
    // An orphan branch has no commit, and so no entry.
    isExplained: steps.length > 0 || to.head === null,
  };
}

/** The lines that were appended between the looks. Undefined where there is no such file, or it was rewritten. */
function readReflogFile(git: HardenedGit, from: Position, to: Position): Step[] | undefined {
  const start = from.reflogSize ?? 0;
  const length = (to.reflogSize ?? 0) - start;
  if (length <= 0 || length > MAX_REFLOG_BYTES) return undefined;
  using file = openRegularFile(join(git.location.gitDir, "logs", "HEAD"), constants.O_RDONLY);
  const bytes = Buffer.alloc(length);
  const text = bytes.toString("latin1", 0, readSync(file.fd, bytes, 0, length, start));
  const steps = [...text.matchAll(/^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?([^\n]*)\n/gm)].map(
    ([, old = "", to = "", message = ""]) => ({ from: /^0+$/.test(old) ? null : old, to, message }),
  );
  return steps[0]?.from === from.head ? steps : undefined;
}

/** The entries since HEAD was last at `from`. This also serves a repository that keeps its refs in a reftable. */
async function askForReflog(git: HardenedGit, from: string | null, to: string | null): Promise<Step[]> {
  if (to === null) return [];
  const args = [
    "log",
    "--walk-reflogs",
    "--no-show-signature",
    "-z",
    "--format=%H %gs",
    `-${MAX_REFLOG_ENTRIES}`,
    "HEAD",
    "--",
  ];
  const entries = (await git.records(args)).map((entry) => ({
    to: entry.slice(0, to.length),
    message: entry.slice(to.length + 1),
  }));
  const count = from === null ? entries.length : entries.findIndex((entry) => entry.to === from);
  return entries
    .slice(0, Math.max(count, 0))
    .map((entry, index) => ({ ...entry, from: entries[index + 1]?.to ?? null }))
    .reverse();
}

async function diffCommits(
  git: HardenedGit,
  from: string | null,
  to: string | null,
): Promise<Map<ByteString, BlobChange>> {
  const empty = EMPTY_TREES[(from ?? to ?? "").length] ?? "";
  const fields = await git.records([
    "diff-tree",
    "-r",
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    from ?? empty,
    to ?? empty,
    "--",
  ]);
  const changes = new Map<ByteString, BlobChange>();
  for (let index = 0; index < fields.length; index += 2) {
    const [oldMode = "", newMode = "", oldId = "", newId = ""] = fields[index]?.slice(1).split(" ") ?? [];
    const change = { before: blobOf(oldMode, oldId), after: blobOf(newMode, newId) };
    if (change.before || change.after) changes.set(fields[index + 1] ?? "", change);
  }
  return changes;
}
