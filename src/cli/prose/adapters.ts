import type { AdapterChange } from "../../hosts/change.ts";
import type { HostPlan } from "../../hosts/plan.ts";
import { plural } from "../../protocol/text.ts";
import { type Screen, textLine } from "../screen.ts";

export function describeChange({ plans, report }: AdapterChange, screen: Screen): string {
  return [
    ...plans.flatMap((plan) => describePlan(plan, screen)),
    ...report.warnings.map((warning) => `${screen.notable("warning:")} ${textLine(warning)}`),
  ].join("\n");
}

function describePlan({ installation, steps, preserved }: HostPlan, screen: Screen): string[] {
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
