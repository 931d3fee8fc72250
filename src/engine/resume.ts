// `resume` and `protocol resume`.
import { lastMove } from "../run/decide/common.ts";
import {
  decideResume,
  isResumable,
  type ResumeCommand,
  type ResumeFacts,
  repeatsResume,
} from "../run/decide/resume.ts";
import { choiceResult, type ResumeResult, type Run } from "../run/run.ts";
import { screenSource } from "./credentials.ts";
import { pathsChangedSince, unmetChecksNow } from "./facts.ts";
import { type Decision, type Moved, moveRun, mutate } from "./mutate.ts";
import type { Repository } from "./repository.ts";

export async function resumeRun(
  repository: Repository,
  runId: string,
  command: ResumeCommand,
): Promise<{ run: Run; result: ResumeResult | undefined }> {
  const run = await mutate(repository, runId, (before) => resumeDecision(repository, before, command));
  return { run, result: resumeResult(run, command) };
}

/** Like `resumeRun`, but a repeat of the last resume is treated as a retry instead of being refused. */
export function resumeUnlessRepeated(
  repository: Repository,
  runId: string,
  command: ResumeCommand,
): Promise<Moved> {
  return moveRun(repository, runId, async (run, records) =>
    repeatsResume(run, lastMove(records), command)
      ? { events: [] }
      : resumeDecision(repository, run, command),
  );
}

async function resumeDecision(repository: Repository, run: Run, command: ResumeCommand): Promise<Decision> {
  const fetched = command.source?.kind === "refresh" ? command.source.fetched : undefined;
  const snapshot = isResumable(run) ? (await repository.worktree.observe()).snapshot : undefined;
  const facts: ResumeFacts = {
    newId: repository.newId(),
    snapshot,
    changedPaths: snapshot && (await pathsChangedSince(repository, run.initialGit, snapshot)),
    unmetChecks: isResumable(run) ? await unmetChecksNow(repository, run) : undefined,
    credentials: await screenSource(fetched),
  };
  return { events: decideResume(run, command, facts), materials: fetched?.materials };
}

/** A repeated source choice returns the result that it had the first time, whatever has happened since. */
export function resumeResult(run: Run, { source }: ResumeCommand): ResumeResult | undefined {
  const receipt = source?.kind === "choice" ? run.choices.get(source.candidateId) : undefined;
  return receipt ? choiceResult(receipt) : run.lastResume;
}
