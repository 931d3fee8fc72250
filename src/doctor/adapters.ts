import { HOSTS, hasSurfaces } from "../hosts/hosts.ts";
import { type InspectedFile, type Installation, inspectHost, isOurs, obstacleIn } from "../hosts/inspect.ts";
import { orphanedSentinel } from "../hosts/plan.ts";
import { caveatsOf } from "../hosts/status.ts";
import { plural } from "../protocol/text.ts";
import { checksNamed, type DoctorCheck, someOf } from "./check.ts";

export function checkAdapters(root: string): DoctorCheck[] {
  const installations = HOSTS.map((host) => inspectHost(root, host));
  return [
    ...installations.map(checkAdapter),
    // With no host_id, since a program may count on one check for each.
    ...caveatsOf(root, installations).map(({ code, hosts, text }) =>
      checksNamed(`${hosts[0]} host`).warning(code, text),
    ),
  ];
}

function checkAdapter(installation: Installation): DoctorCheck {
  const { host, manifest, sentinel, files } = installation;
  const { ok, warning } = checksNamed("adapter", host.id);
  if (manifest.state === "unusable")
    return checksNamed("manifest", host.id).error("adapter_manifest_unreadable", manifest.problem);
  if (manifest.state === "absent")
    return installation.detected
      ? warning("adapter_not_installed", howToInstall(installation))
      : ok("adapter_not_detected", `${host.id} is not used in this worktree.`);

  const obstacle = obstacleIn(installation);
  if (obstacle)
    return checksNamed("adapter inspection", host.id).error("adapter_inspection_unavailable", obstacle);

  const refresh = `slipway install --refresh --tool ${host.id}`;
  if (sentinel.holds === "unknown")
    return warning("adapter_modified", `${sentinel.path} was edited. Delete it, then run: ${refresh}`);

  const remedy = `${describeFiles(files)} run: ${refresh}`;
  if (sentinel.holds === "missing" || files.some(({ claim }) => claim !== "current"))
    return warning(
      "adapter_refresh_required",
      `Not everything is installed as this version writes it. ${remedy}`,
    );
  if (files.some(({ holds }) => holds !== "current")) return warning("adapter_modified", remedy);
  return ok(
    "adapter_healthy",
    `All ${plural(files.length, "file")} in its manifest are as this version writes them.`,
  );
}

const pathsWhere = (files: InspectedFile[], test: (file: InspectedFile) => boolean) =>
  someOf(files.filter(test).map(({ path }) => path));

/** Ends with the start of a sentence that names the command. */
function describeFiles(files: InspectedFile[]): string {
  const missing = pathsWhere(files, ({ holds }) => holds === "missing");
  const foreign = pathsWhere(files, (file) => file.holds !== "missing" && !isOurs(file));
  return [
    missing && `Missing: ${missing}.`,
    foreign
      ? `Edited or not slipway's, so never replaced: ${foreign}. To get slipway's text, move each away and`
      : "To put that right,",
  ]
    .filter(Boolean)
    .join(" ");
}

function howToInstall(installation: Installation): string {
  const { host, files, sentinel } = installation;
  const unowned = pathsWhere(files, ({ found }) => found.kind === "file");
  const remedy =
    sentinel.found.kind === "file"
      ? orphanedSentinel(installation)
      : `To install, run: slipway install --tool ${host.id}${host.revised ? " --layout revised" : ""}${hasSurfaces(host) ? " --surface ide (or cli)" : ""}`;
  return unowned
    ? `No manifest claims ${unowned}; an install would leave such files alone. ${remedy}`
    : remedy;
}
