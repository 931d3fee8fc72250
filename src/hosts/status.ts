// What `list`, `install` and `doctor` say about the state of each host's adapter.
import { plural } from "../protocol/text.ts";
import { CAPABILITIES } from "./capabilities.ts";
import { HOSTS } from "./hosts.ts";
import { type InspectedFile, type Installation, inspectHost, obstacleIn } from "./inspect.ts";
import { readPath } from "./worktree-files.ts";

export type HostStatus = ReturnType<typeof hostStatus>;

export const listHosts = (root: string): HostStatus[] =>
  HOSTS.map((host) => hostStatus(inspectHost(root, host)));

const isHealthy = ({ claim, holds }: InspectedFile) => claim === "current" && holds === "current";

function hostStatus(installation: Installation) {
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

/**
 * What a user should know about a host, even though its files are in order. The protocol's reports have no
 * place for it, so install says it in prose, and doctor in checks of its own.
 */
export interface Caveat {
  code: "adapter_layout_outdated" | "adapter_skills_shared";
  /** The host that behaves so, then any other whose files are concerned. */
  hosts: [string, ...string[]];
  text: string;
}

const isInstalled = ({ manifest }: Installation) => manifest.state === "usable";

export function caveatsOf(root: string, all = HOSTS.map((host) => inspectHost(root, host))): Caveat[] {
  const hasClaude = all.some((each) => each.host.id === "claude" && isInstalled(each));
  return all.flatMap((each) => [...outdatedLayout(root, each), ...(hasClaude ? sharedSkills(each) : [])]);
}

function outdatedLayout(root: string, installation: Installation): Caveat[] {
  const { host, edition } = installation;
  if (!host.revised || edition === "revised") return [];
  const { reason, suggestedBy } = host.revised;
  const isSuggested = suggestedBy !== undefined && readPath(root, suggestedBy).kind === "directory";
  if (!isInstalled(installation) && !isSuggested) return [];
  const command = `slipway install --refresh --tool ${host.id} --layout revised`;
  return [
    {
      code: "adapter_layout_outdated",
      hosts: [host.id],
      text: `${reason} For files that suit it, run: ${command}`,
    },
  ];
}

function sharedSkills({ host, detected }: Installation): Caveat[] {
  if (!host.loadsClaudeSkills || !detected) return [];
  const text = `${host.id} also loads the skills in .claude/skills, and its model may invoke them unasked. To prevent that, start it with ${host.loadsClaudeSkills.unless}=1.`;
  return [{ code: "adapter_skills_shared", hosts: [host.id, "claude"], text }];
}
