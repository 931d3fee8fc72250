// What can be done with a session once it has been started.
import { setTimeout as sleep } from "node:timers/promises";
import { dialogOn } from "../../agents/screen.ts";
import { mutate } from "../../engine/mutate.ts";
import { type Repository, waitingForLocks } from "../../engine/repository.ts";
import { runCommand } from "../../protocol/next.ts";
import type { RunEvent } from "../../run/events.ts";
import { generationsOf } from "../../run/generations.ts";
import type { Generation, Run } from "../../run/run.ts";
import { refuse } from "../errors.ts";
import { identified } from "../identify.ts";
import { agentNamed, type Interactive, lastSession } from "../plan.ts";
import type { Session } from "./start.ts";
import { capture, isLive, paneOf, paste, pressEnter, shutDown } from "./tmux.ts";

/** Both agents take an Enter that comes hard on a paste for a part of it. */
const PASTE_PAUSE_MS = 200;
const PASTE_WAIT_MS = 5000;

const notLive = ({ id }: Run) =>
  refuse(
    "session_not_live",
    `Run ${id} has no live session.`,
    runCommand("list-sessions", ["session", "list", id]),
  );

/** The session whose pane is still there. That of an agent which failed is, until it is stopped. */
export async function openSession(repository: Repository, run: Run): Promise<Interactive> {
  const session = lastSession(repository, run);
  if (session && !session.ended && (await paneOf(session.tmux))) return session;
  throw notLive(run);
}

/** Types `text` as one message, and only into the agent's composer: in a dialog, Enter would be a choice. */
export async function sendMessage(run: Run, session: Interactive, text: string): Promise<void> {
  if (!(await isLive(session))) throw notLive(run);
  const { screens } = (await agentNamed(session.agent, "terminal")).terminal;
  const composing = async () => {
    const screen = await capture(session.tmux);
    if (screens.composer.test(screen)) return screen;
    const details = { run_id: run.id, state: run.state, screen };
    const message = `${session.agent} shows a dialog and not its message box, so the message was not sent.`;
    const attach = runCommand("attach-session", ["session", "attach", run.id]);
    throw refuse(dialogOn(screens, screen) ?? "unknown_dialog", message, attach, details);
  };

  const before = await composing();
  // Right after a word such as @file, $skill or :emoji, or a backslash, Enter completes it or breaks the line.
  await paste(session.tmux, `${text.trimEnd()} `);
  const deadline = performance.now() + PASTE_WAIT_MS;
  while ((await composing()) === before && performance.now() < deadline) await sleep(20);
  await sleep(PASTE_PAUSE_MS);
  await composing();
  await pressEnter(session.tmux);
}

/** Leaves the Run as it is. Stopping again changes nothing. It works from any worktree. */
export async function stopSession(repository: Repository, before: Run): Promise<Session> {
  const session = lastSession(repository, before);
  if (!session) throw notLive(before);
  const { generation_id } = session;
  const latest = (run: Run) =>
    generationsOf(run).find((each) => each.generation_id === generation_id) ?? session;
  await shutDown(session.tmux);
  const decide = async (run: Run): Promise<{ events: RunEvent[] }> => {
    if (latest(run).ended) return { events: [] };
    const { events } = identified(await agentNamed(session.agent, "terminal"), latest(run));
    return { events: [...events, { type: "generation_ended", generation_id, code: null }] };
  };
  const waiting = waitingForLocks(repository);
  await mutate(waiting, before.id, decide, { foreign: true });
  const { recordUsage } = await import("../../engine/usage/record.ts");
  const { run } = await recordUsage(waiting, before.id, { command: "session stop" });
  return { run, generation: latest(run) };
}

/** `exited`: it ended by itself. `headless`: it is `drive`'s. */
export type SessionState = "live" | "stopped" | "failed" | "exited" | "headless";

export async function stateOf(generation: Generation): Promise<SessionState> {
  if (!generation.tmux) return "headless";
  if (generation.ended) return generation.ended.code === null ? "stopped" : "failed";
  return (await isLive(generation)) ? "live" : "exited";
}
