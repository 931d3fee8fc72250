// Where the content of a Run's changes can be found: in its conversations' snapshots, or else in its last checkpoint.
import { Contents, type PathEdit } from "../changes/replay.ts";
import type { FileVersion } from "../conversation/events.ts";
import { coversPath } from "../conversation/path-filter.ts";
import { openConversations, readConversation } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";
import { changesIn } from "../git/checkpoint/content.ts";
import { MAX_FILE, MAX_TOTAL, MODE } from "../git/checkpoint/work.ts";
import { toText } from "../git/file-names.ts";
import { describeObjects, readObjects } from "../git/objects.ts";
import { refusalsOf } from "../protocol/errors.ts";
import { showRun } from "../protocol/next.ts";
import { plural } from "../protocol/text.ts";
import { timeWords } from "../reports/words.ts";
import { lastCheckpoint, shortCommit } from "../run/checkpoints.ts";
import type { Run } from "../run/run.ts";
import { linkedTo } from "./index/lookups.ts";
import { withIndex } from "./index/open.ts";
import { readKnownRun } from "./known-runs.ts";
import { editsOf, type Omission, type TurnIn } from "./turn-changes.ts";

const { failure } = refusalsOf<"diff_unavailable" | "diff_too_large">();

interface RecordedWork {
  turns: TurnIn[];
  /** A turn may have begun before the Run, or gone on after it. */
  isDuring(at: string): boolean;
}

interface CheckpointedWork {
  edits: PathEdit[];
  contents: Contents;
  /** Of the repository's object IDs. */
  idLength: number;
  omitted: Omission[];
  warnings: string[];
}

export async function workOfRun(
  repository: Repository,
  id: string,
  paths: string[],
): Promise<RecordedWork | CheckpointedWork> {
  const { run, records } = await readKnownRun(repository, id);
  const last = records.find(({ events }) => events.some(({ type }) => type === "run_ended"));
  const [from, to] = [Date.parse(run.createdAt), last ? Date.parse(last.at) : Number.POSITIVE_INFINITY];
  const isDuring = (at: string) => Date.parse(at) >= from && Date.parse(at) <= to;

  const store = openConversations(repository.disk, repository.workspace.git_common_dir);
  const turns: TurnIn[] = [];
  for (const { id } of await withIndex(repository, (index) => linkedTo(index, "run", run.id))) {
    const conversation = await readConversation(store, id);
    for (const turn of conversation.turns) {
      if (editsOf({ conversation, turn }).some(({ site }) => isDuring(site.at)))
        turns.push({ conversation, turn });
    }
  }
  return turns.length > 0 ? { turns, isDuring } : checkpointedWork(repository, run, paths);
}

async function checkpointedWork(
  { workspace }: Repository,
  run: Run,
  paths: string[],
): Promise<CheckpointedWork> {
  const root = workspace.worktree_root;
  const unavailable = (cause: string) =>
    failure(
      "diff_unavailable",
      `No recorded conversation changed a file for Run ${run.slug}, and ${cause}`,
      showRun(run.id),
    );
  const saved = lastCheckpoint(run);
  if (!saved)
    throw unavailable(
      "it has no checkpoint. To keep content from now on, use slipway record or slipway checkpoint.",
    );
  const { tree, commit, left_out } = saved.event;
  const { head, path_count } = run.initialGit.totals;
  const start = /^[0-9a-f]{40,64}$/.test(head) ? head : null;
  const found = await describeObjects(
    root,
    [tree, ...(start ? [start] : [])].filter((id) => /^[0-9a-f]+$/.test(id)),
  );
  if (!found.has(tree)) throw unavailable(`its checkpoint ${shortCommit(commit)} is not in this repository.`);
  if (start && !found.has(start))
    throw unavailable(`its first commit, ${shortCommit(start)}, is not in this repository.`);

  const changes = (await changesIn(root, start, tree)).filter(({ path }) => coversPath(paths, toText(path)));
  const objects = await describeObjects(
    root,
    changes.flatMap(({ baseBlob, blob }) => [baseBlob, blob]),
  );
  const blobs = [...objects.values()].filter(({ type, size }) => type === "blob" && size <= MAX_FILE);
  if (blobs.reduce((sum, { size }) => sum + size, 0) > MAX_TOTAL / 2)
    throw failure(
      "diff_too_large",
      "The changed files are too large to compare at once. Name fewer after --.",
    );
  const bytes = await readObjects(root, blobs);
  const contents = new Contents({ read: () => undefined });
  function versionOf(mode: string, blob: string): FileVersion | undefined {
    const content = bytes.get(blob);
    if (!content) return mode === MODE.absent ? null : undefined;
    const kind = mode === MODE.link ? "symlink" : mode === MODE.program ? "executable" : "file";
    return { sha256: contents.add(content), mode: kind };
  }

  const edits: PathEdit[] = [];
  const omitted: Omission[] = left_out.filter(({ path }) => coversPath(paths, path));
  for (const { path, baseMode, baseBlob, mode, blob } of changes) {
    const [before, after] = [versionOf(baseMode, baseBlob), versionOf(mode, blob)];
    if (before !== undefined && after !== undefined) edits.push({ path, before, after });
    else
      omitted.push({
        reason: [baseMode, mode].includes(MODE.submodule) ? "submodule" : "too_large",
        path: toText(path),
      });
  }
  const earlier =
    path_count > 0 ? `, and ${plural(path_count, "file")} had uncommitted changes before the Run` : "";
  const warning = `This compares the Run's first commit with its checkpoint of ${timeWords(saved.at)}. That holds anyone's edits${earlier}.`;
  return { edits, contents, idLength: tree.length, omitted, warnings: [warning] };
}
