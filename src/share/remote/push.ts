// Sends one Run to a remote: `planPush` checks everything and sends nothing, and `push` does it.
import { readArrival } from "../../engine/arrival.ts";
import type { Repository } from "../../engine/repository.ts";
import { git } from "../../git/git.ts";
import { rootCommits } from "../../git/objects.ts";
import { type PushTarget, pushRefs, pushTargets } from "../../git/transport.ts";
import { runCommand } from "../../protocol/next.ts";
import { escapeControls, plural } from "../../protocol/text.ts";
import { archiveOf } from "../../query/archives.ts";
import { partsOf, type RunCopy, readOwnCopy } from "../copy.ts";
import type { Part } from "../disclosure.ts";
import { refuse } from "../errors.ts";
import { commonRecords, hasFurtherRedaction, missedRedactions, redactionsIn, relate } from "../merge.ts";
import { commitParcel, materialFile, readParcel } from "./parcel.ts";
import { mirroredRuns, mirrorOf, runRef, transferFailed, updateMirrors, workRef } from "./refs.ts";
import { savedWork, type Work } from "./work.ts";

/** A pushed copy's commit, and how many records it has. */
interface Pushed {
  commit: string;
  records: number;
}

export interface PushPlan {
  remote: string;
  /** Each of the remote's repositories, and what it has of the Run. */
  targets: (PushTarget & { held: Pushed | undefined })[];
  copy: RunCopy;
  work: Work | undefined;
  /** Empty if the remote has it all. */
  parts: Part[];
  /** What the target that is furthest behind has; undefined if it lacks the Run. */
  previous: Pushed | undefined;
  /** Whether the remote's copy has texts that this one has redacted. */
  carriesRedaction: boolean;
}

const recordsOf = (pushed: Pushed | undefined): number => pushed?.records ?? 0;

export async function planPush(
  repository: Repository,
  id: string,
  { remote, checkpoints }: { remote: string; checkpoints: boolean },
): Promise<PushPlan> {
  const root = repository.workspace.worktree_root;
  const copy = await readOwnCopy(repository, id);
  const work = checkpoints ? await savedWork(root, copy.run) : undefined;

  const targets: PushPlan["targets"] = [];
  // In turn, since all are read into one ref.
  for (const target of await pushTargets(root, remote).catch(transferFailed(`read ${remote}`)))
    targets.push({ ...target, held: await readPushed(repository, copy, remote, target) });
  requireArchiveNotRedacted(root, copy);

  const { records } = copy.journal;
  const previous = targets.toSorted((a, b) => recordsOf(a.held) - recordsOf(b.held))[0]?.held;
  const parts = [
    ...(records.length > recordsOf(previous) ? partsOf(copy, materialFile) : []),
    ...(work?.parts ?? []),
  ];
  const carriesRedaction = targets.some(
    ({ held }) => held && redactionsIn(records.slice(held.records)).length > 0,
  );
  return { remote, targets, copy, work, parts, previous, carriesRedaction };
}

/** Refuses a copy that ours may not replace. */
async function readPushed(
  { workspace }: Repository,
  ours: RunCopy,
  remote: string,
  { readFrom }: PushTarget,
): Promise<Pushed | undefined> {
  const { id } = ours.run;
  const root = workspace.worktree_root;
  // As a pattern, since Git takes a missing ref for an error.
  await updateMirrors(workspace, remote, [`${runRef(id)}*`], readFrom).catch(
    transferFailed(`read ${remote}`),
  );
  const ref = (await mirroredRuns(root, remote)).find(({ runId }) => runId === id);
  if (!ref) return undefined;
  const theirs = await readParcel(root, ref);
  if (typeof theirs === "string") {
    const message = `The copy of Run ${id} on ${remote} is left as it is: ${theirs}. If nobody needs it, delete the ref ${runRef(id)} there with git push --delete, and push again.`;
    throw refuse("remote_copy_invalid", message);
  }
  requireForward(ours, theirs, remote);
  return { commit: ref.target, records: theirs.journal.head.sequence };
}

function requireForward(
  { run, journal }: RunCopy,
  { journal: { records: theirs } }: RunCopy,
  remote: string,
): void {
  const ours = journal.records;
  const relation = relate(ours, theirs);
  const fetch = runCommand("fetch", ["fetch"], ["--remote", remote]);
  const common = commonRecords(ours, theirs);
  const [here, there] = [ours, theirs].map(({ length }) => plural(length - common, "record"));
  if (relation === "behind") {
    const message = `${remote} has all that this clone has of Run ${run.id}, and ${there} more. Nothing was pushed.`;
    throw refuse("remote_ahead", message, fetch);
  }
  if (relation !== "diverged") return;
  const parted = `Run ${run.id} went on both here (${here}) and in the copy on ${remote} (${there}). Both are kept, and nothing was pushed.`;
  if (missedRedactions(ours, theirs).length > 0) {
    const message = `${parted} That copy has a redaction that this one lacks. Fetch before you fork, or the fork will carry what it removed.`;
    throw refuse("run_diverged", message, fetch);
  }
  const secret =
    missedRedactions(theirs, ours).length > 0
      ? " That copy still has what was redacted here: redact it in the clone that pushed it, and rotate the secret."
      : "";
  throw refuse(
    "run_diverged",
    `${parted}${secret} A fork of yours can be pushed; to go on from theirs, give fork --remote ${remote}.`,
    runCommand("fork", ["fork", run.id]),
  );
}

/** A redaction can arrive with the code alone, and the older copy in the store would publish the text again. */
function requireArchiveNotRedacted(root: string, { run, journal }: RunCopy): void {
  const archive = archiveOf(root, run.id);
  if (!archive || !hasFurtherRedaction(archive, journal.records)) return;
  throw refuse(
    "archive_conflict",
    `${escapeControls(archive.folder)} has a redaction that this clone's copy of Run ${run.id} lacks, so nothing was pushed. Redact it here too, or keep only the archive: slipway prune ${run.id}`,
  );
}

export const isUpToDate = ({ copy, previous, work }: PushPlan): boolean =>
  !work && previous?.records === copy.journal.head.sequence;

/** Returns the Run's commit on the remote. It fails if another push has come since the plan. */
export async function push(
  repository: Repository,
  { remote, targets, copy, work }: PushPlan,
): Promise<string> {
  const root = repository.workspace.worktree_root;
  const { id } = copy.run;
  const send = async () => {
    // A Run that is only passed on must still say where it began.
    const roots = readArrival(repository, id)?.root_commits ?? (await rootCommits(root));
    const current = targets.find(({ held }) => held?.records === copy.journal.head.sequence)?.held;
    const commit = current?.commit ?? (await commitParcel(root, copy, roots));
    for (const { pushTo, held } of targets)
      await pushRefs(root, pushTo, [
        // Checkpoints first, so that a push that is not atomic never leaves a journal without them.
        ...(work ? [{ name: workRef(work.commit, id), commit: work.commit, expected: "" }] : []),
        { name: runRef(id), commit, expected: held?.commit ?? "" },
      ]);
    await git(root, ["update-ref", mirrorOf(remote, runRef(id)), commit]);
    return commit;
  };
  return send().catch(transferFailed(`push to ${remote}`));
}
