// What a user should know about a host, even though its files are in order. The protocol's reports have no
// place for it, so install says it in prose, and doctor in checks of its own.
import { HOSTS } from "./hosts.ts";
import { type Installation, inspectHost } from "./inspect.ts";
import { look } from "./worktree-files.ts";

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
  const isSuggested = suggestedBy !== undefined && look(root, suggestedBy).kind === "directory";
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
