import { changedPaths, type Snapshot } from "../protocol/snapshot.ts";
import { sortedSet } from "../protocol/text.ts";
import { withAttestation } from "../run/attestation.ts";
import { withAnnex } from "../run/decide/annex.ts";
import { decideResume, isResumable, type ResumeCommand } from "../run/decide/resume.ts";
import { choiceResult, type ResumeResult, type Run } from "../run/run.ts";
import { screenSource, withFindings } from "./credentials.ts";
import { unmetChecksNow } from "./facts.ts";
import { type Decision, mutate } from "./mutate.ts";
import type { Repository } from "./repository.ts";

export async function resumeRun(
  repository: Repository,
  runId: string,
  command: ResumeCommand,
): Promise<{ run: Run; result: ResumeResult | undefined }> {
  const run = await mutate(repository, runId, (before) => resumeDecision(repository, before, command));
  return { run, result: resumeResult(run, command) };
}

export async function resumeDecision(
  repository: Repository,
  run: Run,
  command: ResumeCommand,
): Promise<Decision> {
  const fetched = command.source?.kind === "refresh" ? command.source.fetched : undefined;
  const snapshot = isResumable(run) ? (await repository.worktree.observe()).snapshot : undefined;
  const changed = snapshot && (await pathsChangedSince(repository, run.initialGit, snapshot));
  const events = decideResume(run, command, { newId: repository.newId(), changedPaths: changed });
  const briefed = withAnnex(
    run,
    withAttestation(run, events, snapshot),
    await unmetChecksNow(repository, run),
  );
  return {
    events: withFindings(await screenSource(fetched), briefed),
    materials: fetched?.materials,
  };
}

/** A repeated choice gets the receipt of the first, whatever has happened since. */
export function resumeResult(run: Run, { source }: ResumeCommand): ResumeResult | undefined {
  const receipt = source?.kind === "choice" ? run.choices.get(source.candidateId) : undefined;
  return receipt ? choiceResult(receipt) : run.lastResume;
}

/** The paths that differ between two observations, committed or not. Undefined if Git cannot say. */
export async function pathsChangedSince(
  { worktree }: Repository,
  before: Snapshot,
  now: Snapshot,
): Promise<string[] | undefined> {
  const committed = await worktree.committedPaths(before.totals.head, now.totals.head);
  return committed && sortedSet([...changedPaths(before, now), ...committed]);
}
