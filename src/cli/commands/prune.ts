import { requireNobodyAtWork } from "../../drive/plan.ts";
import { usageError } from "../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { type PrunePlan, planPrune, prune, type Selection } from "../../recovery/prune.ts";
import { defineCommand } from "../command.ts";
import { checkRunId } from "../input/flags.ts";
import { describePrune } from "../prose/prune.ts";

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export default defineCommand({
  description: "Delete Runs and their refs, or list what would go",
  examples: ["prune --ended --older-than 90d", "prune --ended --yes", "prune 3f2a9c1e --yes"],
  args: {
    runs: {
      type: "positional",
      required: false,
      multiple: true,
      description: "Runs' IDs, or their starts",
      completes: "run",
    },
    ended: { type: "boolean", description: "Runs that have ended" },
    "older-than": {
      type: "string",
      valueHint: "AGE",
      description: "Stopped or ended Runs with no record for this long, such as 12h, 30d or 8w",
    },
    yes: { type: "boolean", description: "Delete; without it, only list" },
    "dry-run": { type: "boolean", description: "Only list, even with --yes" },
  },
  async run(args, context) {
    const selection = selectionOf(args.runs, args.ended, args["older-than"]);
    const deletes = args.yes && !args["dry-run"];
    const repository = await context.repository();
    // First, since a retry may name a Run of which only these remains are left.
    if (deletes) await repository.store.sweepRemovals();
    const plan = await planPrune(repository, selection);
    // Only the journal knows where a session is, so its agent could never be reached again.
    if (args.yes) for (const { run } of plan.runs) if (run) await requireNobodyAtWork(repository, run);
    if (deletes) await prune(repository, plan);
    return { json: () => pruneJson(plan, deletes), prose: (screen) => describePrune(plan, deletes, screen) };
  },
});

function selectionOf(ids: string[], ended: boolean, age: string | undefined): Selection {
  if (ids.length === 0) return { ended, olderThan: age === undefined ? undefined : milliseconds(age) };
  if (ended || age !== undefined) throw usageError("invalid_usage", "Give IDs or filters, not both.");
  return { ids: ids.map((id) => checkRunId(id)) };
}

function milliseconds(age: string): number {
  const [, count, unit = ""] = /^(\d+)([a-z])$/.exec(age) ?? [];
  const seconds = SECONDS[unit];
  if (seconds !== undefined) return Number(count) * seconds * 1000;
  throw usageError(
    "invalid_usage",
    "--older-than takes a whole number and s, m (minutes), h, d or w, such as 30d.",
  );
}

const pruneJson = (
  { runs, orphans, keptOrphans, pushed, objectBytes, live, unavailable }: PrunePlan,
  deleted: boolean,
) => ({
  contract_version: CONTRACT_VERSION,
  deleted,
  runs: runs.map(({ id, run, bytes, refs }) => ({
    id,
    slug: run?.slug ?? null,
    state: run?.state ?? null,
    updated_at: run?.updatedAt ?? null,
    bytes,
    refs: refs.map(({ name }) => name),
  })),
  orphaned_refs: orphans.map(({ name }) => name),
  bytes: runs.reduce((sum, { bytes }) => sum + bytes, 0),
  object_bytes: objectBytes,
  kept_live: live.map(({ id }) => id),
  kept_refs: [...keptOrphans, ...pushed].map(({ name }) => name),
  unavailable,
});
