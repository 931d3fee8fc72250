// What install and uninstall do to one host. The steps are ordered so that, wherever a crash cuts
// them short, no file of ours is left unclaimed and the same command (install with --refresh) finishes.

import { join } from "node:path";
import { formatManifest, SENTINEL } from "./generate.ts";
import { HOSTS, type Host } from "./hosts.ts";
import {
  type Inspected,
  type InspectedFile,
  type Installation,
  inspectHost,
  isOurs,
  obstacleIn,
} from "./inspect.ts";
import type { FileEdit } from "./transaction.ts";
import { resolvedPath } from "./worktree-files.ts";

export interface HostPlan {
  installation: Installation;
  steps: FileEdit[];
  preserved: string[];
  warnings: string[];
}

/** Nothing can be done for a host until the user has dealt with this. */
export class PlanError extends Error {}

type Target = Pick<Inspected, "path" | "found">;

const write = ({ path, found }: Target, content: string, mode: number): FileEdit => ({
  path,
  before: found,
  after: { bytes: Buffer.from(content), mode },
});
const remove = ({ path, found }: Target): FileEdit => ({ path, before: found, after: undefined });

const isEntry = ({ role }: InspectedFile) => role === "entry";
const staysAsItIs = (file: InspectedFile) => file.holds !== "missing" && !isOurs(file);
const pathsOf = (files: Target[]) => files.map(({ path }) => path);

const staleWarnings = (kept: InspectedFile[]) =>
  kept
    .filter(({ claim }) => claim === "unknown")
    .map(
      ({ path }) =>
        `${path} was kept, because the manifest claims it with content that this slipway never wrote. Delete it if it holds no edit of yours.`,
    );

function untouched(installation: Installation, ...warnings: string[]): HostPlan {
  return { installation, steps: [], preserved: [], warnings };
}

export const orphanedSentinel = ({ host, sentinel }: Installation): string =>
  `${host.id} has no manifest, so none of its files is known to be slipway's. To start afresh, delete its slipway-* files and ${sentinel.path}.`;

function requireUsable({ manifest }: Installation): void {
  if (manifest.state === "unusable") throw new PlanError(manifest.problem);
}

export function planInstall(installation: Installation, refresh: boolean): HostPlan {
  const { host, surface, edition, manifest, sentinel, files, retired } = installation;
  requireUsable(installation);
  const obstacle = obstacleIn(installation);
  if (obstacle) throw new PlanError(obstacle);
  if (manifest.state === "usable" && !refresh)
    return untouched(installation, `${host.id} is installed already; --refresh brings it up to date.`);
  if (manifest.state === "absent" && sentinel.holds !== "missing")
    return untouched(installation, orphanedSentinel(installation));

  const kept = files.filter(staysAsItIs);
  // Our entry would run a text, or obey a policy, that is not ours.
  const keptSupport = kept.filter((file) => !isEntry(file));
  const withheld = files.filter(
    (file) => isEntry(file) && keptSupport.some(({ capability }) => capability === file.capability),
  );
  const claimed = files.filter((file) => !kept.includes(file) && !withheld.includes(file));
  const plan: HostPlan = {
    installation,
    steps: [...retired.toReversed(), ...withheld].filter(isOurs).map(remove),
    preserved: pathsOf([
      ...kept,
      ...retired.filter(staysAsItIs),
      ...(sentinel.holds === "unknown" ? [sentinel] : []),
    ]),
    warnings: [
      ...staleWarnings(kept),
      ...keptSupport.map(
        ({ capability, path }) =>
          `${capability} is left out for ${host.id}, because it needs ${path}, which is not slipway's own. Move that file away, then install with --refresh.`,
      ),
    ],
  };

  if (claimed.length === 0) {
    plan.warnings.push(`${host.id} is not installed: every one of its files is someone else's.`);
    plan.steps.push(...removeRecords(installation));
    return plan;
  }
  const claims = new Map(claimed.map(({ path, sha256 }) => [path, sha256]));
  plan.steps.push(
    write(manifest, formatManifest(host, { surface, edition, claims }), 0o600),
    ...claimed.map((file) => write(file, file.content, 0o644)),
    ...(sentinel.holds === "unknown" ? [] : [write(sentinel, SENTINEL, 0o600)]),
  );
  return plan;
}

export function planUninstall(installation: Installation): HostPlan {
  const { manifest, sentinel, files } = installation;
  requireUsable(installation);
  if (manifest.state === "absent")
    return untouched(installation, ...(sentinel.holds === "missing" ? [] : [orphanedSentinel(installation)]));

  const kept = files.filter((file) => file.claim !== "none" && staysAsItIs(file));
  // Without its policy, Codex would invoke a skill that stays behind whenever it saw fit.
  const guards = files.filter(
    ({ role, capability }) =>
      role === "policy" &&
      files.some((file) => isEntry(file) && file.capability === capability && staysAsItIs(file)),
  );
  const broken = guards.find(({ holds }) => holds === "missing" || holds === "unknown");
  if (broken)
    throw new PlanError(
      `Your version of ${broken.capability} would stay, but ${broken.path}, which keeps it from being invoked unasked, is missing or changed. Restore that file, or move the skill away.`,
    );

  const removed = files.filter((file) => isOurs(file) && !guards.includes(file));
  return {
    installation,
    steps: [...removed.toReversed().map(remove), ...removeRecords(installation)],
    preserved: pathsOf([...kept, ...guards, ...(sentinel.holds === "unknown" ? [sentinel] : [])]),
    warnings: [
      ...staleWarnings(kept),
      ...guards.map(
        ({ path, capability }) =>
          `${path} was kept, so that the ${capability} that stays is not invoked unasked.`,
      ),
    ],
  };
}

const removeRecords = ({ sentinel, manifest }: Installation): FileEdit[] => [
  ...(sentinel.holds === "current" ? [remove(sentinel)] : []),
  ...(manifest.state === "usable" ? [remove(manifest)] : []),
];

// Hosts whose skills folders are links to one directory, such as .agents/skills, have their files in common.
// Each claims them, and they stay until the last of those hosts is uninstalled.

/** Tells which host, apart from `excluded`, owns a file under a path of its own. */
function otherOwners(root: string, excluded: Host[]): (file: InspectedFile) => string | undefined {
  const place = ({ path }: InspectedFile) => resolvedPath(join(root, path));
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
export function oncePerFile(root: string, steps: FileEdit[]): FileEdit[] {
  const byPlace = new Map<string, FileEdit>();
  for (const step of steps) {
    const place = resolvedPath(join(root, step.path));
    const first = byPlace.get(place);
    if (!first) byPlace.set(place, step);
    else if (first.after?.bytes.toString() !== step.after?.bytes.toString())
      throw new PlanError(
        `${first.path} and ${step.path} are one file, through a link, and their hosts need it to differ. Leave one host out.`,
      );
  }
  return [...byPlace.values()];
}
