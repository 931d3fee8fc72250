// Sends one Run to a remote. Everything is checked, and a person has agreed, before anything is sent.
import { readArrival } from "../../engine/arrival.ts";
import type { Repository } from "../../engine/repository.ts";
import { checkpointRef } from "../../git/checkpoint/content.ts";
import { MAX_FILE, MAX_TOTAL } from "../../git/checkpoint/work.ts";
import { git } from "../../git/git.ts";
import { describeObjects, readObjects, rootCommits } from "../../git/objects.ts";
import { listRunRefs, mirrorOf } from "../../git/refs.ts";
import { type PushTarget, pushRefs, pushTargets } from "../../git/transport.ts";
import { inGroups } from "../../protocol/limits.ts";
import { runCommand } from "../../protocol/next.ts";
import { escapeControls, plural } from "../../protocol/text.ts";
import { archiveOf } from "../../query/archives.ts";
import { lastCheckpoint } from "../../run/checkpoints.ts";
import type { Run } from "../../run/run.ts";
import { mayHoldCredential } from "../../secrets/redactor.ts";
import { type AskConsent, requireConsent, type SharedPart, textIn } from "../consent.ts";
import { partsOf, type RunCopy, readOwnCopy } from "../copy.ts";
import { refuse } from "../errors.ts";
import { commonRecords, hasFurtherRedaction, missedRedactions, redactionsIn, relate } from "../merge.ts";
import { chooseRemote, mirroredRuns, runRef, transferFailed, updateMirrors, workRef } from "./refs.ts";
import { commitCopy, materialEntry, OBJECT_ID, readRemoteCopy } from "./run-commit.ts";

/** A pushed copy's commit, and how many records it has. */
interface Pushed {
  commit: string;
  records: number;
}

interface PushPlan {
  remote: string;
  /** Each of the remote's repositories, and what it has of the Run. */
  targets: (PushTarget & { held: Pushed | undefined })[];
  copy: RunCopy;
  work: Checkpoints | undefined;
  /** Empty if the remote has it all. */
  parts: SharedPart[];
  /** What the target that is furthest behind has; undefined if it lacks the Run. */
  previous: Pushed | undefined;
  /** Whether the remote's copy has texts that this one has redacted. */
  carriesRedaction: boolean;
}

const recordsOf = (pushed: Pushed | undefined): number => pushed?.records ?? 0;

const CHECKPOINT_WARNINGS = [
  "Checkpoints hold files as they are on disk. One that git-crypt or another filter would encrypt is sent in clear.",
  "The commits that they were made on are sent too, even if no branch with them was pushed. Those are not searched.",
];

export interface PushOptions {
  /** Without a name, `origin` or else the only remote. */
  remote: string | undefined;
  checkpoints: boolean;
  ask: AskConsent;
  /** Runs a step that may be slow, so that the caller can show `doing` meanwhile. */
  track<T>(doing: string, work: () => Promise<T>): Promise<T>;
}

export interface PushResult extends PushPlan {
  /** False if the remote had it all already. */
  pushed: boolean;
  /** The Run's commit on the remote. */
  commit: string;
}

export async function pushRun(repository: Repository, id: string, options: PushOptions): Promise<PushResult> {
  const { checkpoints, ask, track } = options;
  const remote = await chooseRemote(repository.workspace.worktree_root, options.remote);
  const plan = await track(`Reading ${remote}`, () => planPush(repository, id, { remote, checkpoints }));
  const { copy, previous, work, parts } = plan;
  if (!work && previous?.records === copy.journal.head.sequence)
    return { ...plan, pushed: false, commit: previous.commit };

  const destination = `pushed to ${remote}, where anyone who can read the repository can read it`;
  await requireConsent({ runId: id, destination, parts, warnings: work ? CHECKPOINT_WARNINGS : [] }, ask);
  return { ...plan, pushed: true, commit: await track(`Pushing to ${remote}`, () => push(repository, plan)) };
}

async function planPush(
  repository: Repository,
  id: string,
  { remote, checkpoints }: { remote: string; checkpoints: boolean },
): Promise<PushPlan> {
  const root = repository.workspace.worktree_root;
  const copy = await readOwnCopy(repository, id);
  const work = checkpoints ? await checkpointsToPush(root, copy.run) : undefined;

  const targets: PushPlan["targets"] = [];
  // One target at a time, since each is fetched into the same local ref.
  for (const target of await pushTargets(root, remote).catch(transferFailed(`read ${remote}`)))
    targets.push({ ...target, held: await readPushed(repository, copy, remote, target) });
  requireArchiveNotRedacted(root, copy);

  const { records } = copy.journal;
  const previous = targets.toSorted((a, b) => recordsOf(a.held) - recordsOf(b.held))[0]?.held;
  const parts = [
    ...(records.length > recordsOf(previous) ? partsOf(copy, materialEntry) : []),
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
  const theirs = await readRemoteCopy(root, ref, ours.journal.records);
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
  const archive = archiveOf(root, run.id, journal.records);
  if (!archive || !hasFurtherRedaction(archive, journal.records)) return;
  throw refuse(
    "archive_conflict",
    `${escapeControls(archive.folder)} has a redaction that this clone's copy of Run ${run.id} lacks, so nothing was pushed. Redact it here too, or keep only the archive: slipway prune ${run.id}`,
  );
}

/** Returns the Run's commit on the remote. It fails if another push has come since the plan. */
async function push(repository: Repository, { remote, targets, copy, work }: PushPlan): Promise<string> {
  const root = repository.workspace.worktree_root;
  const { id } = copy.run;
  const send = async () => {
    // A Run that is only passed on must still say where it began.
    const roots = readArrival(repository, id)?.root_commits ?? (await rootCommits(root));
    const current = targets.find(({ held }) => held?.records === copy.journal.head.sequence)?.held;
    const commit = current?.commit ?? (await commitCopy(root, copy, roots));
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

const CHECKPOINT_REMEDY = "A checkpoint cannot be redacted, so push without --checkpoints.";

interface Checkpoints {
  /** The last checkpoint, from which the earlier ones are reachable. */
  commit: string;
  /** One for each version of each file that was not committed. */
  parts: SharedPart[];
}

async function checkpointsToPush(root: string, run: Run): Promise<Checkpoints> {
  const last = lastCheckpoint(run)?.event.commit;
  if (!last)
    throw refuse("checkpoint_not_found", `Run ${run.id} has no checkpoint. slipway checkpoint makes one.`);
  // A fetched journal could name any commit here, so only one that the Run's own refs hold is sent.
  const refs = (await listRunRefs(root)).filter(({ runId }) => runId === run.id);
  const ref =
    refs.find(({ target }) => target === last) ?? refs.find(({ name }) => name === checkpointRef(run.id));
  if (!ref)
    throw refuse(
      "checkpoint_unreadable",
      `The checkpoints of Run ${run.id} were deleted here, or never fetched.`,
    );

  const bases = run.checkpoints.flatMap(({ event: { base } }) =>
    base !== null && OBJECT_ID.test(base) ? [`^${base}`] : [],
  );
  const input = `${[ref.target, ...new Set(bases)].join("\n")}\n`;
  const listed = await git(root, ["rev-list", "--objects", "--ignore-missing", "--stdin"], { input });
  // Git cuts a path at its first line feed, so a file may be listed with none.
  const paths = new Map(
    Array.from(listed.toString().matchAll(/(\w+) ?([^\n]*)\n/g), ([, id = "", path]) => [id, path]),
  );
  const blobs = [...(await describeObjects(root, [...paths.keys()])).values()].filter(
    ({ type }) => type === "blob",
  );
  if (blobs.reduce((sum, { size }) => sum + size, 0) > MAX_TOTAL)
    throw refuse(
      "checkpoint_too_large",
      `The checkpoints hold over ${MAX_TOTAL} bytes, too much to search and send.`,
    );

  const parts: SharedPart[] = [];
  for (const group of inGroups(blobs, ({ size }) => size, MAX_FILE)) {
    const contents = await readObjects(root, group);
    for (const { id, size } of group) {
      const text = textIn(contents.get(id) ?? Buffer.alloc(0));
      // Most files need not stay in memory for the full search.
      const passages = mayHoldCredential(text) ? [{ content: text, remedy: CHECKPOINT_REMEDY }] : [];
      parts.push({ name: paths.get(id) || id, bytes: size, about: "in a checkpoint", passages });
    }
  }
  return { commit: ref.target, parts };
}
