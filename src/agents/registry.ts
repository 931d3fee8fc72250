// Every agent that slipway knows. A new one is a folder beside these, and an entry in AGENTS.
import type { Agent, AgentParts, AgentWith } from "./agent.ts";
import { claude } from "./claude/agent.ts";
import { codex } from "./codex/agent.ts";
import { copilot } from "./copilot/agent.ts";
import { kilo } from "./kilo/agent.ts";
import { opencode } from "./opencode/agent.ts";
import { pi } from "./pi/agent.ts";
import { qwen } from "./qwen/agent.ts";

export const AGENTS: readonly Agent[] = [claude, codex, copilot, kilo, opencode, pi, qwen];

export const agentsWith = (...parts: (keyof AgentParts)[]): Agent[] =>
  AGENTS.filter((agent) => parts.every((part) => agent.parts[part]));

/** Loads these parts and no others. Undefined if there is no such agent, or it lacks one of them. */
export async function loadAgent<Part extends keyof AgentParts>(
  name: string,
  ...parts: Part[]
): Promise<AgentWith<Part> | undefined> {
  const agent = agentsWith(...parts).find((each) => each.name === name);
  if (!agent) return undefined;
  const loaded = await Promise.all(parts.map(async (part) => [part, await agent.parts[part]?.()]));
  return { ...agent, ...Object.fromEntries(loaded) };
}

/** Every agent that has this part, with it loaded. */
export async function loadAgents<Part extends keyof AgentParts>(part: Part): Promise<AgentWith<Part>[]> {
  const loaded = await Promise.all(agentsWith(part).map(({ name }) => loadAgent(name, part)));
  return loaded.filter((agent) => agent !== undefined);
}
