// What `stats` knows of one Run, before its usage is priced.
import type { Tree } from "../../run/events/audit.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";
import { type CheckStatus, checkReport, droppedIn } from "../checks.ts";
import type { Records } from "../subject.ts";
import { type Ledger, ledgerOf } from "../usage/ledger.ts";

/** How it went, apart from its state. */
export interface Outcome {
  /** `passed` if it passes its checks, else the gravest status that keeps it from that; null without any. */
  checks: CheckStatus | null;
  /** How many checks `checks` leaves out because they were dropped. Absent if none was. */
  dropped_checks?: number;
  /** Over all its reviews; null if none ran. */
  findings: number | null;
  /** Whether work was dropped, or the last Implement fell short. */
  unfinished: boolean | null;
}

export interface Measures {
  id: string;
  slug: string;
  createdAt: string;
  state: string;
  durationMs: number | null;
  activeMs: number | null;
  convergence: number | null;
  outcome: Outcome;
  ledger: Ledger;
}

const GRAVEST_FIRST: CheckStatus[] = ["contradicted", "failed", "missing", "stale", "unknown", "reported"];
const ENDS: RunEvent["type"][] = ["outcome_submitted", "action_skipped", "action_voided", "run_ended"];
const HALTS: RunEvent["type"][] = ["run_paused", "run_stopped", "run_ended"];

/** `tree` is what its checks are held against. */
export function measureRun(run: Run, records: Records, tree: Tree | null): Measures {
  const steps = [...run.steps.values()];
  const reviews = steps.flatMap(({ outcome, skipped }) =>
    outcome?.review && !skipped ? outcome.review : [],
  );
  const implementation = steps.findLast(({ outcome }) => outcome?.implementation)?.outcome?.implementation;
  return {
    id: run.id,
    slug: run.slug,
    createdAt: run.createdAt,
    state: run.state,
    ...timesOf(records),
    convergence: reviews.length,
    outcome: {
      ...checksOf(run, tree),
      findings: reviews.length === 0 ? null : reviews.reduce((sum, { findings }) => sum + findings.length, 0),
      unfinished:
        run.unfinished !== undefined || ["partial", "unable"].includes(implementation?.result ?? ""),
    },
    ledger: ledgerOf(run),
  };
}

function checksOf(run: Run, tree: Tree | null): Pick<Outcome, "checks" | "dropped_checks"> {
  const { passes, rows } = checkReport(run, tree);
  const gravest = GRAVEST_FIRST.find((status) => rows.some((row) => row.status === status)) ?? null;
  const dropped = droppedIn(rows);
  return { checks: passes ? "passed" : gravest, ...(dropped > 0 && { dropped_checks: dropped }) };
}

/** From the start of the first Action to the end of the last one that is over. */
function timesOf(records: Records): Pick<Measures, "durationMs" | "activeMs"> {
  const times: ReturnType<typeof timesOf> = { durationMs: null, activeMs: null };
  let [elapsed, active, isActive] = [0, 0, false];
  let previous: number | undefined;
  for (const { at, events } of records) {
    const now = Date.parse(at);
    // A clock can be set back.
    const interval = Math.max(now - (previous ?? now), 0);
    previous = now;
    elapsed += interval;
    if (isActive) active += interval;
    for (const { type } of events) {
      if (ENDS.includes(type)) Object.assign(times, { durationMs: elapsed, activeMs: active });
      isActive = type === "action_issued" || (isActive && !HALTS.includes(type));
    }
  }
  return times;
}
