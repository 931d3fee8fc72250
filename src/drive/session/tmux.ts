// Each generation has a tmux server of its own. A shared one would give the agent the environment of
// whoever started it, and the only way round that puts API keys on a command line.
import { rmSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  HAS_PSEUDOTERMINALS,
  handOverTerminal,
  type ProcessOptions,
  runProcess,
} from "../../platform/process.ts";
import { signalGroup } from "../../platform/signals.ts";
import { hasCode } from "../../platform/system-error.ts";
import { SHORT_ID } from "../../protocol/fields.ts";
import type { Generation } from "../../run/run.ts";
import { refuse } from "../errors.ts";

export type TmuxAddress = NonNullable<Generation["tmux"]>;

const TIMEOUT_MS = 10_000;
const OUTPUT_LIMIT = 16 * 1024 * 1024;
/** How long an agent that is being stopped gets to write its last turn to its transcript. */
const EXIT_WAIT_MS = 10_000;

const unavailable = (why: string) =>
  refuse("tmux_unavailable", `Sessions need tmux, which ${why}. slipway drive runs an agent without it.`);

export async function requireTmux(): Promise<void> {
  if (!HAS_PSEUDOTERMINALS) throw unavailable("does not run on Windows");
  if (!(await import("which")).default.sync("tmux", { nothrow: true }))
    throw unavailable("is not installed, or not on PATH");
}

export const newAddress = (runId: string, generationId: string): TmuxAddress => ({
  socket: `slipway-${generationId.slice(-12)}`,
  session: runId.slice(0, SHORT_ID),
  // Stored with the session: from a shell with another TMUX_TMPDIR, a live session would seem to have gone.
  tmpdir: resolve(process.env.TMUX_TMPDIR || "/tmp"),
});

/** Without TMUX, a client inside another tmux is an ordinary one. */
function clientEnvironment(
  { tmpdir }: TmuxAddress,
  env: NodeJS.ProcessEnv = process.env,
): Record<string, string> {
  const { TMUX, TMUX_PANE, ...rest } = env;
  return { ...rest, TMUX_TMPDIR: tmpdir };
}

/** tmux takes a `;` at the end of any word for the end of the command. */
const literal = (word: string): string => word.replace(/;$/, "\\;");

/** No configuration file: one could restore old sessions, or end this one when nobody is attached. */
const clientArgv = ({ socket }: TmuxAddress, commands: string[][]): [string, ...string[]] => [
  "tmux",
  ...["-u", "-f", "/dev/null", "-L", socket],
  ...commands.flatMap((command, index) => [...(index > 0 ? [";"] : []), ...command.map(literal)]),
];

type Options = Partial<Pick<ProcessOptions, "env" | "cwd" | "input">>;

const client = (address: TmuxAddress, commands: string[][], options: Options = {}) =>
  runProcess(clientArgv(address, commands), {
    ...options,
    env: clientEnvironment(address, options.env),
    timeoutMs: TIMEOUT_MS,
    outputLimit: OUTPUT_LIMIT,
  });

async function tmux(address: TmuxAddress, commands: string[][], options?: Options): Promise<string> {
  const { exitCode, stdout, stderr } = await client(address, commands, options);
  if (exitCode === 0) return stdout.toString();
  throw refuse("tmux_failed", `tmux ${commands[0]?.[0]} failed: ${stderr.toString().trim()}`);
}

/** A server's first pane. The user may open others beside it. */
const PANE = ["-t", "%0"];

/** `argv` has at least two words, so no shell sees it. */
export async function launch(address: TmuxAddress, argv: string[], cwd: string, env: Record<string, string>) {
  // Not `-c`: tmux runs any `#(…)` in it, and starts elsewhere if it is missing. The client's own is used.
  const commands = [
    ["new-session", "-d", "-s", address.session, "-x", "160", "-y", "50", "--", ...argv],
    ["set-option", "-g", "remain-on-exit", "on"],
    ["set-option", "-g", "status-right", "Ctrl-b d leaves it running"],
  ];
  await tmux(address, commands, { cwd, env });
}

/** From now on the server ends with its agent, unless there is an error to read. */
export async function keepOnlyFailure(address: TmuxAddress): Promise<void> {
  await tmux(address, [["set-option", "-g", "remain-on-exit", "failed"]]);
}

export interface Pane {
  hasExited: boolean;
  /** Whether its process is in the directory that the server was started for. */
  isInPlace: boolean;
  pid: number;
  socketPath: string;
}

// tmux compares the paths, since it may escape one that it prints.
const PANE_FORMAT = "#{pane_id} #{pane_dead} #{==:#{pane_current_path},#{PWD}} #{pane_pid} #{socket_path}";

/** Undefined if the server or the pane is gone. */
export async function paneOf(address: TmuxAddress): Promise<Pane | undefined> {
  const listing = await client(address, [["list-panes", "-a", "-F", PANE_FORMAT]]).catch((error) => {
    if (!hasCode(error, "ENOENT")) throw error;
  });
  const [, dead, inPlace, pid, socketPath] = /^%0 (\d) (\d) (\d+) (.*)$/m.exec(`${listing?.stdout}`) ?? [];
  if (socketPath === undefined) return undefined;
  return { hasExited: dead === "1", isInPlace: inPlace === "1", pid: Number(pid), socketPath };
}

export async function isSessionLive({ tmux: address, ended }: Generation): Promise<boolean> {
  return address !== null && !ended && (await paneOf(address))?.hasExited === false;
}

/** As text, with wrapped lines joined. */
export async function capture(address: TmuxAddress, { withHistory = false } = {}): Promise<string> {
  const text = await tmux(address, [
    ["capture-pane", "-p", "-J", ...PANE, ...(withHistory ? ["-S", "-"] : [])],
  ]);
  const lines = text.split("\n").map((line) => line.trimEnd());
  return lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trimEnd();
}

/** Through stdin, which has no limit on length and no special character. */
export async function paste(address: TmuxAddress, text: string): Promise<void> {
  const buffer = ["-b", `slipway-${process.pid}`];
  const commands = [
    ["copy-mode", "-q", ...PANE],
    ["load-buffer", ...buffer, "-"],
    ["paste-buffer", "-d", "-p", "-r", ...buffer, ...PANE],
  ];
  await tmux(address, commands, { input: text });
}

export async function pressEnter(address: TmuxAddress): Promise<void> {
  await tmux(address, [["send-keys", ...PANE, "Enter"]]);
}

export const attach = (address: TmuxAddress): boolean =>
  handOverTerminal(clientArgv(address, [["attach-session"]]), clientEnvironment(address));

/** Returns once the agent has gone, so that its transcript is whole. */
export async function shutDown(address: TmuxAddress): Promise<void> {
  const pane = await paneOf(address);
  if (!pane) return;
  // tmux is asked, since it can leave the process unreaped for a long time.
  const isRunning = async () => (await paneOf(address))?.hasExited === false;
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    if (!(await isRunning())) break;
    signalGroup(pane.pid, signal);
    const deadline = performance.now() + EXIT_WAIT_MS;
    while ((await isRunning()) && performance.now() < deadline) await sleep(50);
  }
  await client(address, [["kill-server"]]);
  rmSync(pane.socketPath, { force: true });
}
