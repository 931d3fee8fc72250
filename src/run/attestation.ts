// The request attestation: whether what an Orient found still holds, so that a later one need not look again.
import { hasChanged, type Snapshot } from "../protocol/snapshot.ts";
import type { Source } from "../protocol/source/catalog.ts";
import type { Run, Step } from "./run.ts";

export const STALE_REASONS = {
  request_changed: "the request has changed",
  tree_changed: "the tree has changed",
  git_unobserved: "Git could not be observed",
  no_observation: "the record has no observation of Git",
} as const;

export type RequestAttestation =
  | { status: "absent"; step?: undefined; reason?: undefined }
  | { status: "valid"; step: Step; reason?: undefined }
  | { status: "stale"; step: Step; reason: keyof typeof STALE_REASONS };

export const attestedStep = (run: Run): Step | undefined =>
  [...run.steps.values()].findLast(
    ({ kind, outcome }) => kind === "orient" && outcome?.status === "completed",
  );

/** Identifies the request. A Run's goal never changes, so only the revision of its Issue can differ. */
export const revisionOf = (source: Pick<Source, "catalog"> | undefined): string | undefined =>
  source?.catalog.requirements_revision;

/** `now` is undefined if Git could not be observed. */
export function requestAttestation(
  run: Run,
  now: Snapshot | undefined,
  revision = revisionOf(run.source),
): RequestAttestation {
  const step = attestedStep(run);
  if (!step) return { status: "absent" };
  const stale = (reason: keyof typeof STALE_REASONS): RequestAttestation => ({
    status: "stale",
    step,
    reason,
  });
  if (revisionOf(step.source) !== revision) return stale("request_changed");
  if (!step.observed) return stale("no_observation");
  if (!now) return stale("git_unobserved");
  return hasChanged({ totals: step.observed, paths: new Map() }, now)
    ? stale("tree_changed")
    : { status: "valid", step };
}

/** The sentence that ends the instruction of a later Orient. */
export function describeAttestation({ status, step, reason }: RequestAttestation): string {
  if (status === "absent") return "Request attestation: absent, as no Orient has been completed.";
  if (status === "stale")
    return `Request attestation: stale, as ${STALE_REASONS[reason]}. Check everything again.`;
  return `Request attestation: valid. Request and tree are as they were when Orient ${step.id} made its observations, which need no second check.`;
}
