import { chapterProblems } from "../engine/chapters.ts";
import { listAllRuns } from "../engine/listing.ts";
import type { Repository } from "../engine/repository.ts";
import { runsWithoutWorktree } from "../recovery/location.ts";
import { orphanedRefs } from "../recovery/prune.ts";
import { lastCheckpoint } from "../run/checkpoints.ts";

/** Verifies every journal in the store and every chapter that one pins, and finds what has lost its home. */
export async function surveyRuns(repository: Repository) {
  const listing = await listAllRuns(repository);
  return {
    verified: listing.runs.filter(({ journal }) => journal).length,
    inGoFormat: listing.runs.filter(({ journal }) => !journal).map(({ run }) => run.id),
    unavailable: listing.unavailable,
    damagedChapters: listing.runs
      .map(({ run }) => ({ id: run.id, problems: chapterProblems(repository, run) }))
      .filter(({ problems }) => problems.length > 0),
    stranded: (await runsWithoutWorktree(repository, listing)).map((run) => ({
      id: run.id,
      worktree: run.workspace.worktree_root,
      hasCheckpoint: lastCheckpoint(run) !== undefined,
    })),
    orphanedRefs: (await orphanedRefs(repository)).map(({ name }) => name),
  };
}
