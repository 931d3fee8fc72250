// What is still unresolved in a Run: required checks that have not passed, and open findings.
import type { Finding, Outcome } from "../protocol/outcome.ts";
import type { Tree } from "./events/audit.ts";
import type { CheckRan } from "./events.ts";
import type { Run } from "./run.ts";

export interface UnmetCheck {
  name: string;
  status: string;
  reason: string;
}

/** The latest run of each required check that has had one. */
export function requiredRuns({ checks, settings }: Run): CheckRan[] {
  return settings.required_checks.flatMap((name) => checks.runs.findLast((each) => each.name === name) ?? []);
}

/** Whether a record that a repair lost may have been a later run of the same check. */
export const precedesLoss = ({ checks }: Run, ran: CheckRan): boolean =>
  checks.runsBeforeLoss > 0 && checks.runs.indexOf(ran) < checks.runsBeforeLoss;

/** The required checks that have not passed on `tree`. Only what slipway ran counts, never the agent's word. */
export function unmetChecks(run: Run, tree: Tree | null): UnmetCheck[] {
  const runs = requiredRuns(run);
  return run.settings.required_checks.flatMap((name) => {
    const latest = runs.find((each) => each.name === name);
    if (!latest) return { name, ...MISSING };
    const verdict = judgeRun(latest, tree);
    if (verdict.status !== "passed") return { name, ...verdict };
    return precedesLoss(run, latest) ? { name, ...AFTER_LOSS } : [];
  });
}

/** Oldest first, beginning with those that a fork inherited. */
export const outcomesOf = (run: Run): Outcome[] =>
  [...run.inherited, ...run.steps.values()].flatMap(({ outcome }) => outcome ?? []);

/**
 * The findings of the last completed Review and of any later one. A Review that was skipped or cut short closes none.
 */
export function openFindings(outcomes: Outcome[]): Finding[] {
  const reviews = outcomes.filter(({ review }) => review);
  const lastCompleted = reviews.findLastIndex(({ status }) => status === "completed");
  const findings = reviews.slice(Math.max(lastCompleted, 0)).flatMap(({ review }) => review?.findings ?? []);
  return [...new Map(findings.map((each) => [`${each.location}\n${each.summary}`, each])).values()];
}

export interface Verdict {
  status: "passed" | "failed" | "stale" | "unknown" | "missing";
  /** The status in words, with its cause. */
  reason: string;
}

export const MISSING: Verdict = { status: "missing", reason: "required, and never run" };

export const AFTER_LOSS: Verdict = {
  status: "unknown",
  reason: "exited 0, but a repair lost later records; run it again",
};

export const succeeded = ({ exit_code, cut_short }: Pick<CheckRan, "exit_code" | "cut_short">): boolean =>
  exit_code === 0 && cut_short === null;

export const isSameTree = (a: Tree, b: Tree): boolean => a.id === b.id && a.nested === b.nested;

/** What one run of a check says about `tree`. */
export function judgeRun(
  ran: Pick<CheckRan, "exit_code" | "signal" | "cut_short" | "tree_before" | "tree_after">,
  tree: Tree | null,
  whose = "the Run's",
): Verdict {
  const { tree_before: before, tree_after: after } = ran;
  const ending = describeEnding(ran);
  if (!before || !after) return { status: "unknown", reason: `${ending}, but its tree could not be read` };
  if (!isSameTree(before, after))
    return { status: "stale", reason: `${ending}, but the tree changed while it ran` };
  if (!tree) return { status: "unknown", reason: `${ending}, but ${whose} tree could not be read` };
  if (!isSameTree(after, tree)) return { status: "stale", reason: `${ending}, but on another tree` };
  return { status: succeeded(ran) ? "passed" : "failed", reason: ending };
}

/** How the command ended, such as `exited 1` or `timed out`. */
export function describeEnding({
  exit_code,
  signal,
  cut_short,
}: Pick<CheckRan, "exit_code" | "signal" | "cut_short">): string {
  if (cut_short) return cut_short === "timeout" ? "timed out" : "was interrupted";
  return exit_code === null ? `was killed by ${signal}` : `exited ${exit_code}`;
}
