// `session start`, `resume` and `fork`.

import { agentEnvironment } from "../../agents/environment.ts";
import type { Opening } from "../../agents/program.ts";
import { applyTransplants } from "../../agents/transplant.ts";
import { forkRun } from "../../engine/fork.ts";
import { mutate } from "../../engine/mutate.ts";
import { openRepository, type Repository, waitingForLocks } from "../../engine/repository.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { ownCommand } from "../../platform/runtime.ts";
import { runCommand } from "../../protocol/next.ts";
import { refuseRecovery as refuseMove } from "../../recovery/errors.ts";
import { findDestination } from "../../recovery/relocate.ts";
import type { RunEvent } from "../../run/events.ts";
import { generationsOf, markerOf } from "../../run/generations.ts";
import { type Generation, type Run, settingsOf } from "../../run/run.ts";
import { storePaths } from "../../store/kind.ts";
import { Claim } from "../claim.ts";
import { refuse } from "../errors.ts";
import {
  agentNamed,
  identityUnknown,
  type Plan,
  planMove,
  planStart,
  type TerminalAgent,
  type Wishes,
  workingGeneration,
} from "../plan.ts";
import { type Footing, prepare, startOf } from "../prepare.ts";
import { keepOnlyFailure, launch, newAddress, shutDown } from "./tmux.ts";
import { type StartFailure, type Startup, transcriptEnd, watchStart } from "./watch.ts";

export interface SessionRequest extends Wishes {
  origin: Opening["origin"];
  /** Without it, the agent of the Run's conversation. */
  agent?: string;
  model?: string;
}

export interface Session {
  run: Run;
  generation: Generation;
}

export async function startSession(
  repository: Repository,
  run: Run,
  request: SessionRequest,
): Promise<Session> {
  const name = request.agent ?? workingGeneration(repository, run)?.agent;
  if (name === undefined) throw identityUnknown(run);
  const plan = await planStart(repository, run, await agentNamed(name, "terminal"), request.origin, request);
  using footing =
    request.origin === "fork"
      ? await prepareFork(repository, plan)
      : await prepare(plan, await planMove(repository, plan, request));
  return await open(plan, footing, request);
}

async function prepareFork({ workspace }: Repository, plan: Plan): Promise<Footing> {
  const repository = openRepository(await findDestination(plan.place.workDir));
  if (repository.workspace.git_common_dir !== workspace.git_common_dir) {
    const message = `${plan.place.workDir} is not a worktree of the repository that holds Run ${plan.run.id}.`;
    throw refuseMove("another_repository", message);
  }
  applyTransplants(nativeDisk(), plan.transplants);
  // It has no flags for these, and the work in a session is as worth keeping as its parent's.
  const { checkpoint, track_usage: trackUsage } = settingsOf(plan.run);
  const { run, claim: start } = await forkRun(repository, plan.run.id, { checkpoint, trackUsage });
  start.finish();
  const claim = new Claim(repository, run.id);
  return { repository, run, claim, [Symbol.dispose]: () => claim[Symbol.dispose]() };
}

async function open(
  plan: Plan<TerminalAgent>,
  footing: Footing,
  { origin, model }: SessionRequest,
): Promise<Session> {
  const { agent, program, place } = plan;
  const { repository } = footing;
  const record = async (events: RunEvent[]): Promise<Session> => {
    const run = await mutate(waitingForLocks(repository), footing.run.id, () => ({ events }));
    return { run, generation: generationsOf(run).at(-1) as Generation };
  };

  const { event, opening } = startOf(repository, plan, { isFork: origin === "fork" });
  const { generation_id } = event;
  const tmux = newAddress(footing.run.id, generation_id);
  const { run, generation } = await record([{ ...event, tmux }]);

  const { store } = storePaths(repository.workspace.git_common_dir);
  const prompt = `${instructions(run, origin)}\n${markerOf(generation_id)}`;
  const args = agent.terminal.args({ opening, workDir: place.workDir, model, store, prompt });
  const offset = transcriptEnd(agent, generation);
  await launch(tmux, [program, ...args], place.workDir, agentEnvironment(agent, place)).catch(
    async (error) => {
      await record([{ type: "generation_ended", generation_id, code: "tmux_failed" }]);
      throw error;
    },
  );
  const startup = await watchStart(agent, generation, tmux, offset);

  const { failure, conversationId: conversation_id } = startup;
  const isOver = failure !== undefined && !FAILURES[failure].staysOpen;
  await (isOver ? shutDown(tmux) : keepOnlyFailure(tmux));
  const events: RunEvent[] = [];
  if (conversation_id !== undefined && !generation.hasBegun)
    events.push({ type: "conversation_identified", generation_id, conversation_id });
  if (isOver) events.push({ type: "generation_ended", generation_id, code: failure });
  const session = await record(events);
  if (failure) throw explain(session, failure, startup);
  return session;
}

const OPENINGS = {
  new: "Work on this slipway Run",
  resume:
    "This conversation was resumed, perhaps in another directory: use the current one. Go on with this slipway Run",
  fork: "This conversation was forked. Leave its earlier Run alone, use the current directory, and work on this slipway Run",
};

const instructions = ({ id }: Run, origin: Opening["origin"]): string =>
  [
    `${OPENINGS[origin]}: ${id}`,
    `First read \`slipway status ${id}\`. It shows the goal, all that is known so far, the Action to do and the command that records it; each reply then gives the next.`,
    `Where \`slipway\` is not on your PATH, run it as ${JSON.stringify(ownCommand())}.`,
    "Run tests through `slipway check`. Put any decision or destructive step to me with `slipway ask`, and never answer for me.",
  ].join("\n");

/** A session stays open where a person can put things right in it. */
const FAILURES: Record<StartFailure, { what: string; staysOpen?: true; remedy?: string }> = {
  trust_required: { what: "asks whether to trust the directory", staysOpen: true },
  login_required: { what: "is not signed in", staysOpen: true },
  unknown_dialog: { what: "shows a dialog that slipway does not know", staysOpen: true },
  agent_timeout: { what: "has not taken up its prompt", staysOpen: true },
  usage_limit: {
    what: "has hit a usage limit",
    remedy: "Resume when it resets, or under another --agent-home.",
  },
  conversation_not_found: { what: "cannot find the conversation", remedy: "No new one was started." },
  one_live_incarnation: {
    what: "has the conversation open elsewhere",
    remedy: "Close it there, then resume.",
  },
  api_unreachable: { what: "cannot reach its API" },
  workdir_mismatch: { what: "was not running in the directory that was asked for" },
  agent_failed: { what: "exited" },
};

const SCREEN_LINES = 20;

function explain({ run, generation }: Session, failure: StartFailure, { screen }: Startup) {
  const { what, staysOpen, remedy = "" } = FAILURES[failure];
  const lines = screen.split("\n").filter(Boolean).slice(-SCREEN_LINES);
  const message = [
    `${generation.agent} ${what}. Its screen:`,
    ...lines.map((line) => `  | ${line}`),
    staysOpen
      ? "The session is still open: attach to see to it, or stop it."
      : `The session was closed. ${remedy}`,
  ].join("\n");
  const details = { run_id: run.id, state: run.state, screen };
  const next = staysOpen ? runCommand("attach-session", ["session", "attach", run.id]) : undefined;
  return refuse(failure, message.trimEnd(), next, details);
}
