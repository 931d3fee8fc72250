// A look at the whole worktree: one `git status`, and a read of each dirty file whose size or times have changed.
import { constants, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ByteString } from "../git/file-names.ts";
import { GitError } from "../git/git.ts";
import { openRegularFile } from "../platform/files.ts";
import { sha256Hex } from "../platform/sha256.ts";
import { attributor } from "./calls.ts";
import type { Comparison } from "./compare.ts";
import type { Findings, FoundGap } from "./findings.ts";
import { listFiltered, readStatus, signatureOf, sizeOf, type WorktreeStatus } from "./git-state.ts";
import type { HardenedGit } from "./hardened-git.ts";
import type { LookContext } from "./moment.ts";
import { isSame, type LookDetails, type LookSummary, lookSchema, type SeenFile } from "./state.ts";
import { parentOf, type WorktreeFiles } from "./worktree-files.ts";

/** Git writes one of these when it merges into the worktree without committing. */
const MERGE_FILES = ["MERGE_HEAD", "MERGE_MSG", "SQUASH_MSG", "REBASE_HEAD"];
/** Only a snapshot can bring back a file that a filter converts. These limit how many are taken ahead of need. */
const MAX_FILTERED_FILES = 1000;
const MAX_FILTERED_BYTES = 64 * 1024 * 1024;
const STATUS_ATTEMPTS = 3;

/** Updates `state.look` and `state.edits`. If it throws, they are as they were. */
export async function lookAtWorktree(context: LookContext, slowStatusMs: number): Promise<Findings> {
  const { state, folder, files, interval, now } = context;
  const git = await context.openGit();
  const { status, index } = await statusWithIndex(context, git, slowStatusMs);
  const earlier = state.look && folder.read(state.look.details, lookSchema);
  const last = earlier && state.look;
  const gaps: FoundGap[] = [];
  if (state.look && !earlier) {
    gaps.push({ reason: "state_damaged", owners: [interval.witness] });
    folder.remove(state.look.details);
  }

  const isIndexAsBefore = last?.index === index;
  const filtered =
    earlier && isIndexAsBefore && String(earlier.filters) === String(git.filters)
      ? earlier.filtered
      : await listFiltered(git);
  const hidden = [...status.ignored, ...[...status.repositories.keys()].map((path) => `${path}/`)];
  const [wasHidden, isHidden] = [containment(earlier?.hidden ?? []), containment(hidden)];
  const [known, edits] = [new Map(earlier?.files), new Map(state.edits)];
  const listed = new Set([...status.dirty, ...affordable(filtered, files)]);

  const seen = new Map<ByteString, SeenFile>();
  for (const path of new Set([...listed, ...known.keys(), ...edits.keys()])) {
    const before = edits.get(path)?.latest ?? known.get(path);
    // Becoming ignored or unignored is no change, and stores nothing.
    if (isHidden(path) && files.exists(path)) continue;
    seen.set(path, files.see(path, before, !before && wasHidden(path) ? "unignored" : undefined));
  }

  const details: LookDetails = {
    files: [...seen].filter(([path]) => listed.has(path)),
    hidden,
    repositories: [...status.repositories].map(([path, { reason, state }]) => [path, reason, state]),
    filtered,
    filters: git.filters,
  };
  const { gitDir, commonDir } = git.location;
  const look: LookSummary = {
    at: now,
    head: status.head,
    branch: status.branch,
    person: git.person,
    details: folder.add("look", details),
    index,
    reflogSize: sizeOf(gitDir, "logs/HEAD") ?? null,
    stashLogSize: sizeOf(commonDir, "logs/refs/stash") ?? 0,
    mergeFiles: MERGE_FILES.map((name) => signatureOf(gitDir, name)),
    excludesFile: git.excludesFile,
    ignoresCase: git.isOn("core.ignorecase"),
  };

  let findings: Findings = { changes: [], gaps: [] };
  if (last && earlier) {
    const hasChanged =
      last.head !== look.head ||
      last.branch !== look.branch ||
      edits.values().some(({ first }) => first) ||
      seen.entries().some(([path, after]) => {
        const before = edits.get(path)?.latest ?? known.get(path);
        return !before || !isSame(before, after);
      });
    const comparison: Comparison = {
      last,
      look,
      status,
      known,
      edits,
      seen,
      wasHidden,
      isHidden,
      filtered: new Set(earlier.filtered),
    };
    if (hasChanged) findings = await (await import("./compare.ts")).compareLooks(context, git, comparison);
    gaps.push(...hiddenChanges(context, earlier, details));
  }

  state.look = look;
  // The end of an open edit compares its files with how they are now.
  const stillNamed = new Set(interval.calls.flatMap(({ kind, paths }) => (kind === "edit" ? paths : [])));
  state.edits = [...edits.keys()].flatMap((path) => {
    const latest = seen.get(path);
    return latest && stillNamed.has(path) ? [[path, { latest, at: now }]] : [];
  });
  return { ...findings, gaps: [...gaps, ...findings.gaps] };
}

/**
 * `git status` does not list clean files, and the next command may rewrite the index that describes them.
 * So a copy is kept of the index that this status was made with.
 */
async function statusWithIndex(
  { state, folder }: LookContext,
  git: HardenedGit,
  slowStatusMs: number,
): Promise<{ status: WorktreeStatus; index: string | null }> {
  const { gitDir } = git.location;
  for (let attempt = 0; attempt < STATUS_ATTEMPTS; attempt++) {
    const signature = signatureOf(gitDir, "index");
    const index = signature ? `index-${sha256Hex(signature).slice(0, 32)}` : null;
    if (index && !folder.has(index)) {
      using file = openRegularFile(join(gitDir, "index"), constants.O_RDONLY);
      folder.write(index, readFileSync(file.fd));
    }
    const startedAt = performance.now();
    const status = await readStatus(git).finally(() => {
      state.isSlow = performance.now() - startedAt > slowStatusMs;
    });
    if (signatureOf(gitDir, "index") === signature) return { status, index };
  }
  throw new GitError("the index kept changing");
}

/** Whether a path is one of `entries`, or inside one that ends with a slash. */
function containment(entries: ByteString[]): (path: ByteString) => boolean {
  const set = new Set(entries);
  const isInside = (path: ByteString): boolean =>
    path !== "" && (set.has(`${path}/`) || isInside(parentOf(path)));
  return (path) => set.size > 0 && (set.has(path) || isInside(parentOf(path)));
}

function affordable(filtered: ByteString[], files: WorktreeFiles): ByteString[] {
  let room = MAX_FILTERED_BYTES;
  return filtered.slice(0, MAX_FILTERED_FILES).filter((path) => {
    const size = files.size(path);
    if (size > room) return false;
    room -= size;
    return true;
  });
}

/** What is known of changes where nothing is stored: in other repositories, and to ignored files. */
function hiddenChanges(
  { files, interval }: LookContext,
  before: LookDetails,
  after: LookDetails,
): FoundGap[] {
  const attribute = attributor(interval);
  const whose = (path: ByteString) => attribute({ path, changedAt: files.changedAt(path) });
  const gaps: FoundGap[] = [];
  for (const [some, others] of [
    [before, after],
    [after, before],
  ] as const) {
    const unchanged = new Set(others.repositories.map(String));
    for (const entry of some.repositories) {
      const [path, reason] = entry;
      if (!unchanged.has(String(entry))) gaps.push({ reason, path, owners: whose(path).owners });
    }
  }
  const accountedFor = new Set([...after.hidden, ...before.repositories.map(([path]) => `${path}/`)]);
  for (const entry of before.hidden) {
    const path = entry.replace(/\/$/, "");
    if (accountedFor.has(entry) || files.exists(path)) continue;
    const { origin, owners } = whose(path);
    if (origin !== "outside") gaps.push({ reason: "ignored", path, owners });
  }
  return gaps;
}
