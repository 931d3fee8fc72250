// The protocol's reports on adapters.
import { CONTRACT_VERSION } from "../protocol/fields.ts";
import { plural, sortedSet } from "../protocol/text.ts";
import { CAPABILITIES } from "./capabilities.ts";
import { type InspectedFile, type Installation, obstacleIn } from "./inspect.ts";
import type { Plan } from "./plan.ts";
import type { Result } from "./transaction.ts";

export type ChangeReport = ReturnType<typeof changeReport>;

export function changeReport(
  plans: Plan[],
  warnings: string[],
  outcome: Result["outcome"] | "not_committed",
  leftovers: string[] = [],
) {
  const steps = outcome === "committed" ? plans.flatMap((plan) => plan.steps) : [];
  return {
    contract_version: CONTRACT_VERSION,
    hosts: sortedSet(plans.map(({ installation }) => installation.host.id)),
    transaction_outcome: outcome,
    written: sortedSet(steps.filter(({ after }) => after).map(({ path }) => path)),
    removed: sortedSet(steps.filter(({ after }) => !after).map(({ path }) => path)),
    preserved: sortedSet(plans.flatMap((plan) => plan.preserved)),
    recovery_artifacts: sortedSet(leftovers),
    warnings: sortedSet([...warnings, ...plans.flatMap((plan) => plan.warnings)]),
  };
}

export type HostStatus = ReturnType<typeof hostStatus>;

const isHealthy = ({ claim, holds }: InspectedFile) => claim === "current" && holds === "current";

export function hostStatus(installation: Installation) {
  const { host, detected, manifest, sentinel, files } = installation;
  const installed = manifest.state === "usable";
  return {
    id: host.id,
    detected,
    installed,
    needs_refresh: installed && !(files.every(isHealthy) && sentinel.holds === "current"),
    capabilities: CAPABILITIES.map(({ name }) => name).filter((name) =>
      files.filter(({ capability }) => capability === name).every(isHealthy),
    ),
    warning: warningAbout(installation),
  };
}

function warningAbout(installation: Installation): string | undefined {
  const { manifest, files } = installation;
  if (manifest.state === "unusable") return manifest.problem;
  if (manifest.state === "absent") return undefined;
  const obstacle = obstacleIn(installation);
  if (obstacle) return obstacle;
  const stale = files.filter(({ claim }) => claim === "unknown").length;
  if (stale === 0) return undefined;
  return `The manifest claims ${plural(stale, "file")} with content that this slipway never wrote, as it does after an install by a newer or another slipway. Such files are neither replaced nor removed.`;
}
