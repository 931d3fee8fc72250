import { CAPABILITIES } from "../../hosts/capabilities.ts";
import type { HostStatus } from "../../hosts/report.ts";
import { type Screen, textLine } from "../screen.ts";
import { table } from "./table.ts";

export function describeHosts(hosts: HostStatus[], screen: Screen): string {
  const rows = hosts.map((host) => [
    host.id,
    stateOf(host, screen),
    host.installed ? `${host.capabilities.length} of ${CAPABILITIES.length}` : "",
  ]);
  const notes = hosts.flatMap(({ id, warning }) =>
    warning ? [`${screen.notable("warning:")} ${id}: ${textLine(warning)}`] : [],
  );
  if (hosts.some((host) => host.needs_refresh)) notes.push("To see what differs: slipway doctor");
  else if (!hosts.some((host) => host.installed)) notes.push("To install: slipway install --tool HOST");
  return [table(screen, ["HOST", "STATE", "CAPABILITIES"], rows), notes.join("\n")].join("\n\n").trimEnd();
}

function stateOf({ installed, needs_refresh, detected }: HostStatus, screen: Screen): string {
  if (installed) return needs_refresh ? screen.notable("needs a refresh") : screen.good("installed");
  return detected ? "detected, not installed" : screen.faint("not detected");
}
