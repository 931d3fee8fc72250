// Hosts whose skills folders are links to one directory, such as .agents/skills, have their files in common.
// Each claims them, and they stay until the last of those hosts is uninstalled.
import { join } from "node:path";
import { HOSTS, type Host } from "./hosts.ts";
import { type InspectedFile, type Installation, inspectHost, isOurs } from "./inspect.ts";
import { PlanError } from "./plan.ts";
import type { Step } from "./transaction.ts";
import { placeOf } from "./worktree-files.ts";

/** Tells which host, apart from `excluded`, owns a file under a path of its own. */
function otherOwners(root: string, excluded: Host[]): (file: InspectedFile) => string | undefined {
  const place = ({ path }: InspectedFile) => placeOf(join(root, path));
  const owners = new Map(
    HOSTS.filter((host) => !excluded.includes(host)).flatMap((host) =>
      inspectHost(root, host)
        .files.filter(isOurs)
        .map((file) => [place(file), host.id] as const),
    ),
  );
  return (file) => (file.found.kind === "file" ? owners.get(place(file)) : undefined);
}

/** For an install: a file that slipway wrote for another host counts as claimed by this one too. */
export function adoptShared(root: string, installation: Installation): Installation {
  const isUnclaimed = ({ claim, holds }: InspectedFile) => claim === "none" && holds !== "missing";
  if (!installation.files.some(isUnclaimed)) return installation;
  const ownerOf = otherOwners(root, [installation.host]);
  const files = installation.files.map(
    (file): InspectedFile => (isUnclaimed(file) && ownerOf(file) ? { ...file, claim: "current" } : file),
  );
  return { ...installation, files };
}

/** For an uninstall: the claims on files that a remaining host needs are given up, so that the files stay. */
export function releaseShared(root: string, selected: Installation[]) {
  const ownerOf = otherOwners(
    root,
    selected.map(({ host }) => host),
  );
  const warnings: string[] = [];
  const installations = selected.map((installation) => {
    const files = installation.files.map((file): InspectedFile => {
      const owner = isOurs(file) && ownerOf(file);
      if (!owner) return file;
      warnings.push(`The files that ${installation.host.id} shares with ${owner} through a link were kept.`);
      return { ...file, claim: "none" };
    });
    return { ...installation, files };
  });
  return { installations, warnings };
}

/** Drops a step that repeats an earlier one under another path. */
export function oncePerFile(root: string, steps: Step[]): Step[] {
  const byPlace = new Map<string, Step>();
  for (const step of steps) {
    const place = placeOf(join(root, step.path));
    const first = byPlace.get(place);
    if (!first) byPlace.set(place, step);
    else if (first.after?.bytes.toString() !== step.after?.bytes.toString())
      throw new PlanError(
        `${first.path} and ${step.path} are one file, through a link, and their hosts need it to differ. Leave one host out.`,
      );
  }
  return [...byPlace.values()];
}
