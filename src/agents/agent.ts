// What slipway knows of one agent. Everything particular to it is in the folder that has its name.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Hooks } from "./hooks.ts";
import type { McpSettings } from "./mcp-settings.ts";
import type { Past } from "./past.ts";
import type { Headless, Terminal } from "./program.ts";
import type { Transcripts } from "./transcripts.ts";

export interface AgentParts {
  /** For counting its tokens, and for finding and moving its conversations. */
  transcripts: Transcripts;
  /** For `import`, which needs `transcripts` too. */
  past: Past;
  /** For `drive`, which needs `transcripts` too. */
  headless: Headless;
  /** For `session`, which needs `transcripts` too. */
  terminal: Terminal;
  /** For `record` and `hook`. */
  hooks: Hooks;
  /** For `record --mcp`. */
  mcp: McpSettings;
}

/** Plain data that imports nothing, so that listing the agents costs no start-up time. */
export interface Agent {
  /** Also the name of its program. */
  name: string;
  /** The variable that names its configuration directory. */
  homeVariable: string;
  /** That directory when the variable is not set, relative to the user's home. */
  defaultHome: string;
  /** Its own folder, where that directory is shared with other programs. */
  homeFolder?: string;
  /** Where it tells its commands the ID of their conversation. The first that is set counts. */
  conversationVariables: string[];
  /** The variables that it sets for its commands, which another conversation must not inherit. */
  ownVariables?: RegExp;
  /** Whether the operating system confines the commands that it runs. */
  isSandboxed: boolean;
  /** Each part is optional, and is loaded only by the commands that use it. */
  parts: { [Part in keyof AgentParts]?: () => Promise<AgentParts[Part]> };
}

export type AgentWith<Part extends keyof AgentParts> = Agent & Pick<AgentParts, Part>;

export type Environment = Record<string, string | undefined>;

/** The conversation in which the agent ran this process, if it did. */
export const callerIdOf = ({ conversationVariables }: Agent, env: Environment): string | undefined =>
  conversationVariables.map((name) => env[name]).find(Boolean);

/** The agent's configuration directory, as an absolute path. */
export const homeOf = ({ homeVariable, defaultHome, homeFolder = "" }: Agent, env: Environment): string =>
  resolve(env[homeVariable] || join(homedir(), defaultHome), homeFolder);
