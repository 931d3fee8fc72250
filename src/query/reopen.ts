// The command that goes on with a recorded conversation in its agent.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { homeOf } from "../agents/agent.ts";
import { loadAgent } from "../agents/registry.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { commandWords } from "../protocol/text.ts";
import type { Reopening } from "../reports/conversation/report.ts";
import { isKeptToRecord } from "./record-only.ts";

/** Where the agent was started; if that is gone, at the top of its worktree, or else `here`. Null for an unknown agent. */
export async function reopeningOf(
  { id, agent: name, place }: Conversation,
  here: string,
): Promise<Reopening | null> {
  const agent = await loadAgent(name, "terminal");
  if (!agent || isKeptToRecord()) return null;
  // The slash rules out a file.
  const isDirectory = (path: string | undefined) => path && isAbsolute(path) && existsSync(`${path}/`);
  const directory = [place?.directory, place?.worktree].find(isDirectory) ?? here;
  const argv = [agent.name, ...agent.terminal.reopenArgs(id, directory)];
  const env =
    place?.home && place.home !== homeOf(agent, process.env) ? { [agent.homeVariable]: place.home } : {};
  const assignments = Object.entries(env).map(([variable, value]) => `${variable}=${commandWords([value])} `);
  return {
    directory,
    argv,
    env,
    command: `${commandWords(["cd", directory])} && ${assignments.join("")}${commandWords(argv)}`,
    has_transcript: place?.transcript ? existsSync(place.transcript) : null,
  };
}
