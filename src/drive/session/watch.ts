// Follows an agent that was just started in tmux, until it is at work or plainly will not be. No key is pressed.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readScreen, type ScreenState } from "../../agents/screen.ts";
import { markerOf } from "../../run/generations.ts";
import type { Generation } from "../../run/run.ts";
import { findConversation } from "../identify.ts";
import type { TerminalAgent } from "../plan.ts";
import { type Address, capture, paneOf } from "./tmux.ts";

const POLL_MS = 100;
const START_WAIT_MS = 60_000;
/** A refusal by the API comes at once. A model that is silent for this long is thinking. */
const REPLY_WAIT_MS = 8000;

export type StartFailure =
  | Exclude<ScreenState, "starting" | "waiting" | "replied">
  | "agent_timeout"
  | "workdir_mismatch";

export interface Startup {
  failure: StartFailure | undefined;
  screen: string;
  /** Known once the agent has written down the prompt. */
  conversationId: string | undefined;
}

/** Where the next prompt will be written, so that a long transcript is not searched from its start. */
export function transcriptEnd(
  { transcripts }: TerminalAgent,
  { agent_home, conversation_id: id }: Generation,
): number {
  const [path, another] = id === null ? [] : transcripts.find(agent_home, id);
  return path && !another ? statSync(path).size : 0;
}

export async function watchStart(
  agent: TerminalAgent,
  generation: Generation,
  address: Address,
  offset: number,
): Promise<Startup> {
  const marker = markerOf(generation.generation_id);
  let deadline = performance.now() + START_WAIT_MS;
  let conversationId: string | undefined;
  for (; ; await sleep(POLL_MS)) {
    if (conversationId === undefined) {
      conversationId = findConversation(agent, generation, offset);
      if (conversationId !== undefined) deadline = performance.now() + REPLY_WAIT_MS;
    }
    const pane = await paneOf(address);
    const hasExited = pane?.hasExited ?? true;
    // Its last words may have scrolled off.
    const screen = pane ? await capture(address, { withHistory: hasExited }) : "";
    const isAccepted = conversationId !== undefined;
    const state = readScreen(agent.terminal.screens, { text: screen, hasExited, marker, isAccepted });
    const isLate = performance.now() > deadline;
    if ((state === "starting" || state === "waiting") && !isLate) continue;

    const ending = (failure?: StartFailure): Startup => ({ failure, screen, conversationId });
    // Asked again, since `pane` is older than the screen.
    const settled = await paneOf(address);
    if (settled?.hasExited === false && !settled.isInPlace) return ending("workdir_mismatch");
    if (state === "starting") return ending("agent_timeout");
    return ending(state === "waiting" || state === "replied" ? undefined : state);
  }
}
