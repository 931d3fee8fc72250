// The environment that an agent is started in.
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../platform/files.ts";
import { hasCode } from "../platform/system-error.ts";
import { type Agent, homeOf } from "./agent.ts";
import { AGENTS } from "./registry.ts";
import type { AgentPlace } from "./transcripts.ts";

/** The real path that `path` has, or would have once it was created. */
export function eventualPath(path: string): string {
  try {
    return realPath(path);
  } catch (error) {
    const absolute = resolve(path);
    if (!hasCode(error, "ENOENT", "ENOTDIR") || dirname(absolute) === absolute) throw error;
    return join(eventualPath(dirname(absolute)), basename(absolute));
  }
}

/** The home that the agent would use if the user started it from here. */
export const ambientHome = (agent: Agent): string => eventualPath(homeOf(agent, process.env));

/** Our own environment, without what would make the agent take itself for a part of the conversation that ran slipway. */
export function agentEnvironment(agent: Agent, { home, workDir }: AgentPlace): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && !AGENTS.some(({ ownVariables }) => ownVariables?.test(name)))
      env[name] = value;
  }
  env.PWD = workDir;

  // Naming a home, even the default one, can change where an agent looks for its login.
  // So the variable is left as the user had it, set or unset, whenever that gives the right home.
  const named = env[agent.homeVariable];
  if (named && ambientHome(agent) === home) env[agent.homeVariable] = resolve(named);
  else if (home === eventualPath(join(homedir(), agent.defaultHome))) delete env[agent.homeVariable];
  else env[agent.homeVariable] = home;
  return env;
}
