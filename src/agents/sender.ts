// Which agent a hook's payload is from. It need not be the one that the hook's command names.
import { type Environment, homeOf } from "./agent.ts";
import type { Payload } from "./hook-event.ts";
import type { Listener } from "./hooks.ts";
import { AGENTS, loadAgent } from "./registry.ts";

export interface Sender {
  name: string;
  /** Null for an agent whose files slipway does not know. */
  home: string | null;
  hooks: Listener;
}

const PLAIN_NAME = /^[a-z][a-z0-9-]{0,31}$/;

/** Undefined if there is no such hook. */
export async function senderOf(
  hook: string,
  payload: Payload,
  env: Environment,
): Promise<Sender | undefined> {
  if (hook === "generic") {
    const { agent } = payload;
    // A name from the registry would promise that agent's transcripts, and a way to reopen the conversation.
    const isFree =
      typeof agent === "string" && PLAIN_NAME.test(agent) && AGENTS.every(({ name }) => name !== agent);
    return { name: isFree ? agent : hook, home: null, hooks: (await import("./generic.ts")).genericListener };
  }
  if (hook === "claude" && "cursor_version" in payload)
    return { name: "cursor", home: null, hooks: (await import("./cursor.ts")).cursorListener };
  const agent = await loadAgent(hook, "hooks");
  return agent && { name: agent.name, home: homeOf(agent, env), hooks: agent.hooks };
}
