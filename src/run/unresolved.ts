// What still speaks against a Run's work: required checks that have not passed, and open findings.
import type { Finding, Outcome } from "../protocol/outcome.ts";
import { AFTER_LOSS, judgeRun, MISSING } from "./check-verdict.ts";
import type { Tree } from "./events/audit.ts";
import { lastLoss } from "./losses.ts";
import { evidenceOf, type Run } from "./run.ts";
import { settingsOf } from "./settings.ts";

export interface UnmetCheck {
  name: string;
  status: string;
  reason: string;
}

/** The latest run of each required check that has had one. */
export function requiredRuns(run: Run) {
  const latest = new Map(evidenceOf(run, "check_ran").map((each) => [each.event.name, each]));
  return settingsOf(run).required_checks.flatMap((name) => latest.get(name) ?? []);
}

/** The required checks that have not passed on `tree`. Only what slipway ran counts, never the agent's word. */
export function unmetChecks(run: Run, tree: Tree | null): UnmetCheck[] {
  const runs = requiredRuns(run);
  return settingsOf(run).required_checks.flatMap((name) => {
    const latest = runs.find(({ event }) => event.name === name);
    if (!latest) return { name, ...MISSING };
    const verdict = judgeRun(latest.event, tree);
    if (verdict.status !== "passed") return { name, ...verdict };
    return run.evidence.indexOf(latest) < lastLoss(run) ? { name, ...AFTER_LOSS } : [];
  });
}

/** Oldest first, beginning with those that a fork inherited. */
export const outcomesOf = (run: Run): Outcome[] =>
  [...run.inherited, ...run.steps.values()].flatMap(({ outcome }) => outcome ?? []);

/** Those of the last completed Review and of any since. A Review that was skipped or cut short closes none. */
export function openFindings(outcomes: Outcome[]): Finding[] {
  const reviews = outcomes.filter(({ review }) => review);
  const lastCompleted = reviews.findLastIndex(({ status }) => status === "completed");
  const findings = reviews.slice(Math.max(lastCompleted, 0)).flatMap(({ review }) => review?.findings ?? []);
  return [...new Map(findings.map((each) => [`${each.location}\n${each.summary}`, each])).values()];
}
