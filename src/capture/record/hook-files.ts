// The file in which an agent has slipway's hooks: what it holds, and what it would hold with or without them.

import { join } from "node:path";
import { type AgentWith, homeOf } from "../../agents/agent.ts";
import { hookCommand } from "../../agents/hook-settings.ts";
import { decodeSettings, type Refuse, readSettingsBytes } from "../../config/load.ts";
import { refusalsOf } from "../../protocol/errors.ts";
import { type Placeholders, SharedFileText } from "./shared-file.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** What tells a file of ours, from any release, from one of the user's that has its name. */
const OUR_MARK = "slipway hook";

export interface HookFile {
  agent: AgentWith<"hooks">;
  home: string;
  path: string;
  /** Undefined if there is no such file. */
  text: string | undefined;
  /** `outdated`: some hooks are missing, or a file of ours is not as this release writes it. */
  state: "absent" | "outdated" | "installed";
}

export const refusalFor =
  (path: string): Refuse =>
  (problem) =>
    refusalsOf<"agent_config_invalid">().failure("agent_config_invalid", `${path} ${problem}.`);

const edit = ({ agent, path, text }: Omit<HookFile, "state">): SharedFileText =>
  new SharedFileText(text, hookCommand(agent.name), refusalFor(path));

/** Refuses a file that cannot be read or parsed. */
export function readHookFile(agent: AgentWith<"hooks">): HookFile {
  const { settings } = agent.hooks;
  const home = settings.directory?.(process.env) ?? homeOf(agent, process.env);
  const path = join(home, settings.file);
  const bytes = readSettingsBytes(path, MAX_FILE_BYTES, refusalFor(path));
  // For its refusal of other encodings only: it drops the byte order mark, which has to be written back.
  if (bytes) decodeSettings(bytes, refusalFor(path));
  const file = { agent, home, path, text: bytes?.toString() };

  if (settings.kind === "own") {
    if (!file.text?.includes(OUR_MARK)) return { ...file, state: "absent" };
    return { ...file, state: file.text === settings.content ? "installed" : "outdated" };
  }
  const present = edit(file).events();
  if (present.length === 0) return { ...file, state: "absent" };
  const isWhole = Object.keys(settings.timeouts).every((event) => present.includes(event));
  return { ...file, state: isWhole ? "installed" : "outdated" };
}

export function withHooks(file: HookFile): { text: string | undefined; placeholders: Placeholders } {
  const { settings } = file.agent.hooks;
  if (settings.kind === "own") {
    if (file.text !== undefined && file.state === "absent")
      throw refusalFor(file.path)("was not written by slipway. Give it another name");
    return { text: settings.content, placeholders: {} };
  }
  const shared = edit(file);
  const placeholders = shared.add(settings.timeouts);
  return { text: shared.text, placeholders };
}

/** `shiftsTrust`: the agent will ask again about some hook of the user's. */
export function withoutHooks(
  file: HookFile,
  placeholders: Placeholders,
): { text: string | undefined; shiftsTrust: boolean } {
  const { settings } = file.agent.hooks;
  if (settings.kind === "own")
    return { text: file.state === "absent" ? file.text : undefined, shiftsTrust: false };
  const shared = edit(file);
  const shiftsTrust = settings.trustsByPosition === true && shared.isFollowed();
  shared.remove(placeholders);
  return { text: shared.text, shiftsTrust };
}
