// Runs someone else's command to its end, or ends it together with everything that it started.
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import { OutputPipe } from "./output-pipe.ts";
import { locateProgram, traceProcess } from "./process.ts";
import { ENDING_SIGNALS, signalGroup } from "./signals.ts";
import { hasCode, messageOf } from "./system-error.ts";
import { batchArguments, isBatchFile } from "./windows/batch.ts";

/** How long a command has to clean up before it is killed. */
const GRACE_MS = 3000;
const IS_WINDOWS = process.platform === "win32";

export interface Supervision {
  cwd: string;
  /** The whole environment; by default this process's. */
  env?: Record<string, string>;
  /** The command inherits this process's stdin, gets none, or gets a text that it need not read. */
  stdin: "inherit" | "ignore" | { text: string };
  onStart?(pid: number): void;
  timeoutMs?: number;
  /**
   * Nothing more is read until what this returns is settled, unless the time is up or a signal has come.
   * It must not block. If it fails, the command finds that stream closed.
   */
  onOutput(chunk: Uint8Array, stream: "stdout" | "stderr"): unknown;
  /** Interrupts the command, as SIGTERM to this process would. */
  signal?: AbortSignal;
}

export interface Ending {
  /** Null if a signal ended it. */
  exitCode: number | null;
  signal: string | null;
  cutShort: "timeout" | "interrupt" | null;
  /** Why it could not be started. The exit code is then a shell's: 127 if not found, else 126. */
  error?: string;
}

/** The exit code by which a shell reports death by `signal`. */
export const exitCodeOfSignal = (signal: string): number =>
  128 + (constants.signals[signal as NodeJS.Signals] ?? 0);

/** No shell interprets `argv`. While the command runs, a signal to end this process goes to it instead. */
export async function supervise(argv: readonly string[], options: Supervision): Promise<Ending> {
  const [program = "", ...args] = argv;
  const { cwd, env, stdin } = options;
  const finish = traceProcess(argv);
  using stdout = new OutputPipe();
  using stderr = new OutputPipe();
  // Install the signal handlers before the command starts, so that no signal is missed.
  using group = new ProcessGroup(options);
  let child: ChildProcess;
  try {
    const stdio = [typeof stdin === "string" ? stdin : "pipe", stdout.stdio, stderr.stdio] as const;
    child = start(program, args, { cwd, env, stdio: [...stdio] });
    if (child.pid === undefined) await once(child, "spawn");
  } catch (cause) {
    const error = `${program}: ${whyNotStarted(cause, program, cwd)}`;
    finish({ error });
    return { exitCode: hasCode(cause, "ENOENT") ? 127 : 126, signal: null, cutShort: null, error };
  }

  const pid = child.pid as number;
  group.setLeader(pid);
  using _ = tether(pid);
  options.onStart?.(pid);
  if (typeof stdin !== "string") child.stdin?.on("error", () => {}).end(stdin.text);

  stdout.relay(child.stdout, (chunk) => group.waitUnlessCutShort(options.onOutput(chunk, "stdout")));
  stderr.relay(child.stderr, (chunk) => group.waitUnlessCutShort(options.onOutput(chunk, "stderr")));
  const [exitCode, signal] = (await once(child, "exit")) as [number | null, string | null];
  const cutShort = group.leaderExited();
  await Promise.all([stdout.drained(), stderr.drained()]);
  finish({ exitCode, error: cutShort ?? signal ?? undefined });
  return { exitCode, signal, cutShort };
}

function start(program: string, args: string[], options: SpawnOptions): ChildProcess {
  // A process group of its own, so that one signal reaches all of its descendants.
  if (!IS_WINDOWS) return spawn(program, args, { ...options, detached: true });
  const file = locateProgram(program, options.env ?? process.env);
  if (!isBatchFile(file)) return spawn(file, args, options);
  const shell = locateProgram("cmd", process.env);
  return spawn(shell, batchArguments(file, args), { ...options, windowsVerbatimArguments: true });
}

function whyNotStarted(cause: unknown, program: string, cwd: string): string {
  if (hasCode(cause, "ENOEXEC"))
    return "it is not a program, and does not start with #! (a byte order mark may be in the way)";
  if (!hasCode(cause, "ENOENT")) return messageOf(cause);
  // The system says the same of a script whose interpreter is missing.
  return program.includes("/") && existsSync(resolve(cwd, program))
    ? "its interpreter was not found; check its #! line, which must not end in CRLF"
    : "command not found";
}

class ProcessGroup implements Disposable {
  #leader: number | undefined;
  readonly #abort: AbortSignal | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #cutShort: Ending["cutShort"] = null;
  readonly #waiters = new Set<() => void>();

  constructor({ timeoutMs, signal }: Supervision) {
    this.#abort = signal;
    if (timeoutMs !== undefined) this.#timer = setTimeout(() => this.#end("timeout", "SIGTERM"), timeoutMs);
    for (const [name, listener] of this.#listeners) process.on(name, listener);
    signal?.addEventListener("abort", this.#onAbort);
  }

  setLeader(pid: number): void {
    this.#leader = pid;
    if (this.#abort?.aborted) this.#onAbort();
  }

  readonly #listeners = ENDING_SIGNALS.map((name) => [name, () => this.#end("interrupt", name)] as const);
  readonly #onAbort = () => this.#end("interrupt", "SIGTERM");

  /** A command that finished by itself may leave a daemon behind; one that was cut short leaves nothing. */
  leaderExited(): Ending["cutShort"] {
    if (this.#cutShort) this.#send("SIGKILL");
    // From here on, the timeout or a signal ends only the wait for our reader.
    this.#leader = undefined;
    return this.#cutShort;
  }

  /** Waits for `work`, but not past the timeout or a signal. */
  waitUnlessCutShort(work: unknown): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    if (this.#cutShort) resolve();
    this.#waiters.add(resolve);
    Promise.resolve(work)
      .then(() => resolve(), reject)
      .finally(() => this.#waiters.delete(resolve));
    return promise;
  }

  #end(reason: "timeout" | "interrupt", signal: NodeJS.Signals): void {
    if (this.#cutShort === null) {
      this.#cutShort = reason;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#send("SIGKILL"), GRACE_MS);
      for (const release of this.#waiters) release();
    }
    this.#send(signal);
  }

  #send(signal: NodeJS.Signals): void {
    const pid = this.#leader;
    if (pid === undefined) return;
    if (IS_WINDOWS)
      spawn(locateProgram("taskkill", process.env), ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" });
    else signalGroup(pid, signal);
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    for (const [name, listener] of this.#listeners) process.off(name, listener);
    this.#abort?.removeEventListener("abort", this.#onAbort);
  }
}

/** How long a group that has lost its supervisor has between SIGTERM and SIGKILL. */
export const TETHER_GRACE_S = 5;

// `read` succeeds on the line that releases the tether, and fails when the pipe merely closes.
const WATCH = `read -r _ && exit
kill -s TERM -- "-$1"
n=0
while [ $((n += 1)) -le ${TETHER_GRACE_S} ]; do sleep 1; kill -s 0 -- "-$1" || exit; done
kill -s KILL -- "-$1"`;

/**
 * Until it is disposed of, ends `group` if this process dies. After a SIGKILL only another process can
 * do that, so a shell watches. On Windows the runtime's job object does the same.
 */
function tether(group: number): Disposable | undefined {
  if (IS_WINDOWS) return undefined;
  const watcher = spawn("/bin/sh", ["-c", WATCH, "slipway-tether", String(group)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // The child runs all the same where there is no shell, or someone has killed the watcher.
  watcher.on("error", () => {}).stdin?.on("error", () => {});
  return { [Symbol.dispose]: () => void watcher.stdin?.end("\n") };
}
