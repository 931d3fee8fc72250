// The final summary. It keeps what was observed apart from what was reported, and certifies nothing.

import { digest } from "../../protocol/digest.ts";
import { MAX_SUMMARY } from "../../protocol/limits.ts";
import { unlessRemoved } from "../../protocol/removals.ts";
import { byteSize, prefixWithin, sortedSet } from "../../protocol/text.ts";
import { listDirtyPaths } from "../briefs.ts";
import { ATTRIBUTION_UNCERTAINTY, DISCREPANCY_TAG, OBSERVED_SINCE_START } from "../notes.ts";
import { isActiveAnswer, type Run, type Step } from "../run.ts";
import { unmetChecks } from "../unresolved.ts";
import { describeActivity, describeFinding, unresolved } from "./handover.ts";
import { bullet, sectionsText } from "./sections.ts";

const CUT_MARK_ROOM = 128;

/** Undefined until the Run has ended. */
export function finalSummary(run: Run): string | undefined {
  if (run.state !== "ended") return undefined;
  return unlessRemoved(run.imported?.summary) ?? summarize(run);
}

function summarize(run: Run): string {
  const steps = [...run.steps.values()];
  const notReviews = steps.filter((step) => step.kind !== "review");
  const files = sortedSet(steps.flatMap((step) => step.outcome?.implementation?.files_changed ?? []));
  const git = gitResult(run);
  const sections: [heading: string, lines: string[], ifNone?: string][] = [
    ["Steps", steps.map(describeStep)],
    ["Observed in Git", git],
    ["Files reported changed", files, "none"],
    ["Decisions", [...run.answers.values()].filter(isActiveAnswer).map(({ text }) => text)],
    [
      "Observations",
      [
        ...notReviews.flatMap((step) => step.outcome?.observations ?? []),
        ...[...run.notes].filter((note) => note.startsWith(DISCREPANCY_TAG)),
      ],
    ],
    ["Review", reviewResult(run, steps)],
    ["Activities reported", run.activities.map(describeActivity), "none"],
    ["Known issues", run.knownIssues],
    ["Uncertainties", run.uncertainties.filter((each) => !git.includes(each))],
    [
      "Dirty before the Run",
      run.initialGit.totals.path_count > 0 ? [listDirtyPaths(run.initialGit, MAX_SUMMARY)] : [],
    ],
  ];
  const body = sections.flatMap(([heading, lines, ifNone]) => {
    if (lines.length > 0) return [`${heading}:`, ...lines.map(bullet)];
    return ifNone ? [`${heading}: ${ifNone}.`] : [];
  });
  // Unmet checks and open findings go first, because a summary that is too long is cut at the end.
  const open = sectionsText(unresolved(run, unmetChecks(run, run.finalTree)));
  return bounded(
    ["No Action is left, which certifies nothing.", ...(open ? [open] : []), ...body].join("\n"),
  );
}

function describeStep({ kind, outcome, skipped, voided }: Step): string {
  const fate = (skipped && "skipped") || (voided && "voided") || outcome?.status;
  return `${kind}${fate === "completed" ? "" : ` (${fate})`}${outcome ? `: ${outcome.summary}` : ""}`;
}

function gitResult(run: Run): string[] {
  if (!run.finalGitObserved) return ["The final state is unavailable."];
  return run.treeChanged
    ? [OBSERVED_SINCE_START, ATTRIBUTION_UNCERTAINTY]
    : ["No change since the Run started."];
}

function reviewResult(run: Run, steps: Step[]): string[] {
  const reviews = steps.filter((step) => step.kind === "review");
  if (!run.reviewEnabled) return ["Not run: review was disabled."];
  if (reviews.length === 0) return ["Not run: no change had been observed."];
  return reviews.flatMap(({ outcome, skipped }) => {
    if (!outcome?.review)
      return [skipped ? "Not run: skipped by the user." : "Not finished: its Action was voided."];
    const { result, findings } = outcome.review;
    const found = findings.map(describeFinding);
    return result === "findings_reported" ? found : [result, ...found];
  });
}

function bounded(summary: string): string {
  if (byteSize(summary) <= MAX_SUMMARY) return summary;
  const kept = prefixWithin(summary, MAX_SUMMARY - CUT_MARK_ROOM);
  return `${kept}\n[${byteSize(summary) - byteSize(kept)} bytes omitted; the whole is ${digest(summary)}]`;
}
