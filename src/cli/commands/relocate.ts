import { awaitsTakeOver } from "../../engine/arrival.ts";
import { openRepository, type Repository } from "../../engine/repository.ts";
import { type RunKind, runsThatAre, selectRun } from "../../engine/select.ts";
import { SlipwayError, usageError } from "../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { runLocator } from "../../recovery/location.ts";
import {
  findDestination,
  planRelocation,
  type RelocationPlan,
  type RelocationRequest,
  relocate,
} from "../../recovery/relocate.ts";
import { checkpointView, lastCheckpoint } from "../../run/checkpoints.ts";
import { nextFor } from "../../run/next.ts";
import { type Context, defineCommand } from "../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../input/flags.ts";
import { describeRelocation } from "../prose/relocation.ts";

export default defineCommand({
  description: "Bind a Run to this worktree, after its own was deleted or moved",
  examples: [
    "relocate add-a-csv-export",
    "relocate add-a-csv-export --work-dir ../export --restore",
    "relocate add-a-csv-export --take-over",
  ],
  args: {
    run: RUN_REFERENCE,
    "work-dir": {
      type: "string",
      valueHint: "DIR",
      description: "The top of the worktree to move it to, instead of this one",
      completes: "path",
    },
    restore: { type: "boolean", description: "Put the last checkpoint's work into the worktree" },
    checkpoint: { type: "string", valueHint: "COMMIT", description: "With --restore, an earlier checkpoint" },
    "take-over": {
      type: "boolean",
      description: "Move a Run that was fetched, or whose worktree still exists",
    },
    "dry-run": { type: "boolean", description: "Check everything and change nothing" },
  },
  async run(args, context) {
    const { "work-dir": workDir, "take-over": takeOver, "dry-run": isDryRun, restore, checkpoint } = args;
    const reference = checkRunReference(args.run);
    if (workDir === "") throw usageError("invalid_usage", "--work-dir is empty.");
    if (checkpoint !== undefined && !(restore && /^[0-9a-f]{4,64}$/.test(checkpoint)))
      throw usageError(
        "invalid_usage",
        "--checkpoint goes with --restore, and takes 4 or more digits of a commit's ID.",
      );

    const request = { workDir, takeOver, restore, checkpoint };
    const [repository, runId] = await findRun(context, reference, request);
    const plan = await planRelocation(repository, runId, request);
    const done = isDryRun ? plan : await relocate(plan);
    return {
      json: () => relocationJson(done, isDryRun),
      prose: (screen) => describeRelocation(done, isDryRun, screen, { root: workDir ?? context.root }),
      committedTo: isDryRun ? undefined : runId,
    };
  },
});

/** The destination's repository is asked first, so that the command works from outside any. */
async function findRun(
  context: Context,
  reference: string | undefined,
  request: RelocationRequest,
): Promise<[Repository, string]> {
  const inside = async (repository: Repository): Promise<[Repository, string]> => [
    repository,
    await selectRun(repository, reference, ...kindsFor(repository, request)),
  ];
  const { workDir } = request;
  if (workDir === undefined) return inside(await context.repository());
  const destination = openRepository(await findDestination(workDir));
  return inside(destination).catch(async (error) => {
    const isAbsent =
      error instanceof SlipwayError && ["run_not_found", "run_id_required"].includes(error.code);
    if (!isAbsent) throw error;
    return inside(await context.repository().catch(() => Promise.reject(error)));
  });
}

/** The only stranded Run. With none, the only one for which the flags make sense. */
function kindsFor(repository: Repository, { takeOver, restore }: RelocationRequest): RunKind[] {
  const find = runLocator(repository);
  const anywhere = { anywhere: true };
  const stranded = runsThatAre("stranded", async (run) => (await find(run)) === "stranded", anywhere);
  const fetched = runsThatAre("waiting to be taken over", (run) => awaitsTakeOver(repository, run), anywhere);
  const restorable = runsThatAre("saved by a checkpoint", (run) => lastCheckpoint(run) !== undefined);
  return [stranded, ...(takeOver ? [fetched] : []), ...(restore ? [restorable] : [])];
}

function relocationJson(
  { run, from, target, reason, restore, isSameRepository }: RelocationPlan,
  isDryRun: boolean,
) {
  return {
    contract_version: CONTRACT_VERSION,
    run_id: run.id,
    dry_run: isDryRun,
    state: run.state,
    reason,
    from: from.worktree_root,
    to: target.workspace.worktree_root,
    repository_confirmed: isSameRepository,
    restored: restore
      ? {
          checkpoint: checkpointView(restore.checkpoint),
          written: restore.edits.writes.length,
          deleted: restore.edits.deletions.length,
          unrecorded_checkpoint: restore.unrecorded ?? null,
        }
      : null,
    next: nextFor(run),
  };
}
