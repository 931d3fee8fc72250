import { basename } from "node:path";
import { callerIdOf, type Environment } from "../agents/agent.ts";
import { AGENTS } from "../agents/registry.ts";
import { isConversationId } from "../agents/transcripts.ts";
import { mutate } from "../engine/mutate.ts";
import type { Repository } from "../engine/repository.ts";
import { conversationSwitch, generationsOf } from "../run/generations.ts";
import type { Run } from "../run/run.ts";

/** If a step was taken in the Run's own tmux session, notes which conversation the agent there has open by now. */
export async function followSession(repository: Repository, run: Run, env: Environment): Promise<void> {
  // tmux sets it to the path of the socket, the server's process and the session.
  const socket = basename(env.TMUX ?? "").split(",")[0];
  const decide = (run: Run) => {
    const session = generationsOf(run).findLast(({ tmux, ended }) => !ended && tmux?.socket === socket);
    const agent = AGENTS.find(({ name }) => name === session?.agent);
    const id = agent && callerIdOf(agent, env);
    return { events: session && id && isConversationId(id) ? conversationSwitch(session, id) : [] };
  };
  if (decide(run).events.length > 0) await mutate(repository, run.id, decide);
}
