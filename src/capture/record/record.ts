// Turning recording on and off: the agents' hooks and MCP server, once for the machine, and the list of recorded
// repositories.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import which from "which";
import { type AgentWith, homeOf } from "../../agents/agent.ts";
import type { HookObstacle } from "../../agents/hook-settings.ts";
import { loadAgents } from "../../agents/registry.ts";
import { invalidConfig, MAX_CONFIG, parseSettings, readSettingsFile } from "../../config/load.ts";
import {
  formatRecorded,
  type RecordedRepositories,
  type RecordingOptions,
  readRecorded,
  recordedListPath,
} from "../../config/recorded.ts";
import { applyEdit, requireEditable, type UserFileEdit } from "../../config/user-files.ts";
import { chooseSettings } from "../../engine/start-options.ts";
import { whenLocked } from "../../platform/disk.ts";
import { realPath } from "../../platform/files.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { messageOf } from "../../platform/system-error.ts";
import { refusalsOf, usageError } from "../../protocol/errors.ts";
import type { WorkspaceIdentity } from "../../protocol/workspace.ts";
import { type HookFile, readHookFile, withHooks, withoutHooks } from "./hook-files.ts";
import { type McpFile, readMcpFile, withoutServer, withServer } from "./mcp-files.ts";
import type { Placeholders } from "./shared-file.ts";

export interface RecordPlan {
  /** The Git common directory. */
  repository: string;
  options: RecordingOptions;
  /** What the list says now; undefined if the repository is not on it. */
  listed: RecordingOptions | undefined;
  hookFiles: HookFile[];
  /** None unless the MCP server was asked for. */
  mcpFiles: McpFile[];
  /** In the order in which they are made. None if all is as it should be. */
  edits: UserFileEdit[];
}

/** Something that the user has to do before conversations are recorded as they asked. */
export interface SetupTask {
  code: HookObstacle["code"] | "slipway_not_on_path" | "gate_without_checks";
  agent: string | null;
  detail: string;
}

/** `tools` names the agents; without any, those on this machine. `ask` throws unless the user agrees. */
export async function startRecording(
  { git_common_dir: repository, worktree_root: root }: WorkspaceIdentity,
  { tools, options, mcp }: { tools: string[]; options: RecordingOptions; mcp: boolean },
  ask: (plan: RecordPlan) => void,
): Promise<RecordPlan & { tasks: SetupTask[] }> {
  const agents = await chooseAgents(tools);
  const served = mcp
    ? (await loadAgents("mcp")).filter(({ name }) => agents.some((each) => each.name === name))
    : [];
  const gateTasks = options.gate ? await tasksForGate(root) : [];
  let plan = planRecording(repository, agents, served, options);
  if (plan.edits.length > 0) {
    for (const edit of plan.edits) requireEditable(edit);
    ask(plan);
    // Again, since an agent may have saved its settings while the question was open.
    plan = await applyPlan(() => planRecording(repository, agents, served, options));
  }
  const obstacles = await Promise.all(
    plan.hookFiles.map(async ({ agent, home }) =>
      ((await agent.hooks.settings.obstacles?.(home, root)) ?? []).map((each) => ({
        ...each,
        agent: agent.name,
      })),
    ),
  );
  return { ...plan, tasks: [...tasksForPath(), ...obstacles.flat(), ...gateTasks] };
}

export interface Stopped {
  /** The repositories that were taken off the list. */
  repositories: string[];
  /** The files from which hooks were removed. */
  hookFiles: (HookFile & { shiftsTrust: boolean })[];
  /** Those from which the MCP server was removed. */
  mcpFiles: McpFile[];
  edits: UserFileEdit[];
}

export async function stopRecording(repository: string): Promise<Stopped> {
  return applyIfNeeded(() => {
    const list = readRecordedOrRefuse();
    const wasListed = list.delete(repository);
    return {
      repositories: wasListed ? [repository] : [],
      hookFiles: [],
      mcpFiles: [],
      edits: wasListed ? [listEdit(list)] : [],
    };
  });
}

/** The whole list goes too. Otherwise the next `record` would resume in repositories that it did not name. */
export async function stopRecordingEverywhere(): Promise<Stopped> {
  const [agents, served] = [await loadAgents("hooks"), await loadAgents("mcp")];
  return applyIfNeeded(() => {
    const placeholders = readPlaceholders();
    const removals = agents
      .map(readHookFile)
      .filter(({ state }) => state !== "absent")
      .map((file) => ({ ...file, ...withoutHooks(file, placeholders[file.path] ?? {}) }));
    const mcpFiles = served
      .map(readMcpFile)
      .filter(({ isRegistered }) => isRegistered)
      .map((file) => ({ ...file, text: withoutServer(file, placeholders[file.path] ?? {}) }));
    for (const { path } of [...removals, ...mcpFiles]) delete placeholders[path];
    const edits = [
      ...(existsSync(recordedListPath()) ? [listEdit(new Map())] : []),
      ...[...removals, ...mcpFiles].map(({ path, text }) => ({ path, text })),
      ...placeholderEdits(placeholders),
    ];
    return { repositories: [...readRecordedOrRefuse().keys()], hookFiles: removals, mcpFiles, edits };
  });
}

export const isOnThisMachine = (agent: AgentWith<"hooks">): boolean =>
  existsSync(homeOf(agent, process.env)) || which.sync(agent.name, { nothrow: true }) !== null;

export function readRecordedOrRefuse(): RecordedRepositories {
  try {
    return readRecorded();
  } catch (error) {
    throw invalidConfig(recordedListPath())(`cannot be read: ${messageOf(error)}. Correct or delete it`);
  }
}

async function chooseAgents(tools: string[]): Promise<AgentWith<"hooks">[]> {
  const agents = await loadAgents("hooks");
  const known = agents.map(({ name }) => name);
  const names = tools.flatMap((list) => list.split(",")).map((name) => name.trim().toLowerCase());
  const unknown = names.find((name) => name !== "all" && !known.includes(name));
  if (unknown !== undefined)
    throw usageError(
      "invalid_usage",
      `"${unknown}" cannot be recorded. --tool takes all, or any of ${known.join(", ")}.`,
    );
  if (names.length > 0) return agents.filter(({ name }) => names.includes("all") || names.includes(name));
  const found = agents.filter(isOnThisMachine);
  if (found.length > 0) return found;
  throw refusalsOf<"agent_not_found">().failure(
    "agent_not_found",
    `No agent was found on PATH or in your home directory. Name one with --tool: ${known.join(", ")}.`,
  );
}

function planRecording(
  repository: string,
  agents: AgentWith<"hooks">[],
  served: AgentWith<"mcp">[],
  options: RecordingOptions,
): RecordPlan {
  const list = readRecordedOrRefuse();
  const listed = list.get(repository);
  const hookFiles = agents.map(readHookFile);
  const placeholders = readPlaceholders();
  const hookEdits = hookFiles
    .filter(({ state }) => state !== "installed")
    .map((file) => {
      const { text, placeholders: added } = withHooks(file);
      placeholders[file.path] = { ...(file.state === "outdated" && placeholders[file.path]), ...added };
      return { path: file.path, text };
    });
  const mcpFiles = served.map(readMcpFile);
  const mcpEdits = mcpFiles
    .filter(({ isRegistered }) => !isRegistered)
    .map((file) => {
      const { text, placeholders: added } = withServer(file);
      placeholders[file.path] = added;
      return { path: file.path, text };
    });
  const isListed =
    listed?.text === options.text && listed.files === options.files && listed.gate === options.gate;
  // The list comes last, so that a failure halfway records nothing.
  const edits = [
    ...placeholderEdits(placeholders),
    ...hookEdits,
    ...mcpEdits,
    ...(isListed ? [] : [listEdit(list.set(repository, options))]),
  ];
  return { repository, options, listed, hookFiles, mcpFiles, edits };
}

const listEdit = (list: RecordedRepositories): UserFileEdit => ({
  path: recordedListPath(),
  text: list.size > 0 ? formatRecorded(list) : undefined,
});

function tasksForPath(): SetupTask[] {
  if (which.sync("slipway", { nothrow: true })) return [];
  const detail =
    "The hooks call slipway by name, but it is not on PATH. Add its directory to the PATH that your agents are started with.";
  return [{ code: "slipway_not_on_path", agent: null, detail }];
}

async function tasksForGate(root: string): Promise<SetupTask[]> {
  const { checks, required_checks } = await chooseSettings(root, {
    require: [],
    trackUsage: false,
    checkpoint: false,
  });
  if (checks.some(({ name }) => required_checks.includes(name))) return [];
  const detail =
    'The gate has nothing to ask for. In .slipway/config.json, give a command under "checks" and its name under "required_checks".';
  return [{ code: "gate_without_checks", agent: null, detail }];
}

const applyIfNeeded = async <Plan extends { edits: UserFileEdit[] }>(makePlan: () => Plan): Promise<Plan> => {
  const plan = makePlan();
  return plan.edits.length > 0 ? applyPlan(makePlan) : plan;
};

/** Plans and writes under one lock, so that two repositories listed at once both stay on the list. */
function applyPlan<Plan extends { edits: UserFileEdit[] }>(makePlan: () => Plan): Promise<Plan> {
  const [disk, directory] = [nativeDisk(), dirname(recordedListPath())];
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  return whenLocked(disk, realPath(directory), "exclusive", (lock) => {
    using _ = lock;
    const plan = makePlan();
    for (const edit of plan.edits) requireEditable(edit);
    for (const edit of plan.edits) applyEdit(disk, edit);
    return plan;
  });
}

// Each agent's file that had placeholders, by its path. Most users never get this file.

const placeholdersPath = (): string => join(dirname(recordedListPath()), "hook-placeholders.json");

function readPlaceholders(): Record<string, Placeholders> {
  const refuse = invalidConfig(placeholdersPath());
  const schema = v.record(
    v.string(),
    v.record(v.string(), v.string("must be a string"), "must be an object"),
    "must be an object",
  );
  return parseSettings(readSettingsFile(placeholdersPath(), MAX_CONFIG, refuse) ?? "{}", schema, refuse);
}

function placeholderEdits(placeholders: Record<string, Placeholders>): UserFileEdit[] {
  const kept = Object.fromEntries(
    Object.entries(placeholders).filter(([, each]) => Object.keys(each).length > 0),
  );
  const json = JSON.stringify(kept);
  if (json === JSON.stringify(readPlaceholders())) return [];
  return [{ path: placeholdersPath(), text: json === "{}" ? undefined : `${json}\n` }];
}
