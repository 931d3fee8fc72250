import type { Caveat } from "../../hosts/caveats.ts";
import type { Change } from "../../hosts/change.ts";
import type { Plan } from "../../hosts/plan.ts";
import { plural } from "../../protocol/text.ts";
import { type Screen, textLine } from "../screen.ts";

export function describeChange({ plans, report }: Change, screen: Screen): string {
  return [
    ...plans.flatMap((plan) => describePlan(plan, screen)),
    ...report.warnings.map((warning) => `${screen.notable("warning:")} ${textLine(warning)}`),
  ].join("\n");
}

function describePlan({ installation, steps, preserved }: Plan, screen: Screen): string[] {
  const written = steps.filter(({ after }) => after).length;
  const removed = steps.length - written;
  const counts = [
    ...(written > 0 ? [`wrote ${plural(written, "file")}`] : []),
    ...(removed > 0 ? [`removed ${plural(removed, "file")}`] : []),
  ];
  return [
    `${screen.strong(installation.host.id)}: ${counts.join(", ") || "nothing changed"}`,
    ...preserved.map((path) => `  kept as it is: ${path}`),
  ];
}

/** With how to begin, for each host that is new. */
export function describeInstall(change: Change, caveats: Caveat[], screen: Screen): string {
  const summary = [
    describeChange(change, screen),
    ...caveats
      .filter(({ hosts }) => hosts.some((id) => change.report.hosts.includes(id)))
      .map(({ text }) => `${screen.notable("note:")} ${text}`),
  ].join("\n");
  const added = change.plans
    .filter(({ installation, steps }) => installation.manifest.state === "absent" && steps.length > 0)
    .map(({ installation }) => installation.host);
  if (added.length === 0) return summary;
  const examples = added.flatMap(({ id, prefix }) =>
    prefix ? [`  in ${id}: ${prefix}slipway-run Add a CSV export`] : [],
  );
  return [
    summary,
    "",
    "To start a Run, invoke slipway-run in your agent with a goal.",
    ...examples,
    ...(added.some(({ id }) => id === "codex")
      ? ["codex's sandbox must be allowed to write the journal; see: slipway guide sandbox"]
      : []),
  ].join("\n");
}
