// Runs the programs that slipway itself needs, such as Git, and keeps a trace of them for the diagnostic log.
import { deno } from "./runtime.ts";
import { messageOf, systemError } from "./system-error.ts";

export interface ProcessOptions {
  /** The child's whole environment. */
  env: Record<string, string>;
  cwd?: string;
  /** All of stdin, which the child need not read. A list is written piece by piece, and never joined. */
  input?: Uint8Array | string | Uint8Array[];
  timeoutMs: number;
  /** The most bytes kept of each stream. A child that prints more is killed, and the call fails. */
  outputLimit: number;
  /** Takes stdout as it arrives. Nothing is then kept, and no limit applies. */
  onStdout?: (chunk: Uint8Array) => void;
}

export interface ProcessResult {
  exitCode: number;
  stdout: Buffer;
  stderr: Buffer;
}

interface Child {
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  exited: Promise<number>;
  kill(signal: "SIGKILL"): void;
}

/** Runs a program with no shell. Fails with ENOENT, ETIMEDOUT or ENOBUFS. */
export async function runProcess(
  argv: [string, ...string[]],
  options: ProcessOptions,
): Promise<ProcessResult> {
  const finish = traceProcess(argv);
  try {
    const result = await collect(argv, options);
    const { exitCode, stderr } = result;
    finish({ exitCode, error: exitCode === 0 ? undefined : stderr.toString() });
    return result;
  } catch (error) {
    finish({ error: messageOf(error) });
    throw error;
  }
}

/** `Promise.all` that fails only once all have ended, so that no process outlives its scratch files or the log. */
export async function together<T extends readonly unknown[] | []>(work: T) {
  await Promise.allSettled(work);
  return Promise.all(work);
}

async function collect(argv: [string, ...string[]], options: ProcessOptions): Promise<ProcessResult> {
  const child = spawn(argv, options);
  const streams = [child.stdout.getReader(), child.stderr.getReader()] as const;
  let failure: Error | undefined;

  function abort(code: string, reason: string): void {
    failure ??= systemError(code, `${argv[0]} ${reason}`);
    child.kill("SIGKILL");
    // A grandchild may hold the pipes open long after the child is dead.
    for (const stream of streams) void stream.cancel();
  }

  async function drain(stream: (typeof streams)[number], sink?: ProcessOptions["onStdout"]): Promise<Buffer> {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for (let read = await stream.read(); !read.done; read = await stream.read()) {
      if (sink) {
        sink(read.value);
        continue;
      }
      chunks.push(read.value);
      size += read.value.length;
      if (size > options.outputLimit) abort("ENOBUFS", `printed more than ${options.outputLimit} bytes`);
    }
    return Buffer.concat(chunks);
  }

  const timer = setTimeout(abort, options.timeoutMs, "ETIMEDOUT", `took over ${options.timeoutMs / 1000} s`);
  try {
    const [stdout, stderr, exitCode] = await Promise.all([
      drain(streams[0], options.onStdout),
      drain(streams[1]),
      child.exited,
    ]);
    if (failure) throw failure;
    return { exitCode, stdout, stderr };
  } finally {
    clearTimeout(timer);
  }
}

function streamOf(pieces: Uint8Array[]): ReadableStream<Uint8Array<ArrayBuffer>> {
  const rest = pieces.values();
  return new ReadableStream({
    pull(controller) {
      const { done, value } = rest.next();
      if (done) controller.close();
      else controller.enqueue(value as Uint8Array<ArrayBuffer>);
    },
  });
}

// Each runtime's own call starts faster than its node:child_process.
function spawn([name, ...args]: [string, ...string[]], { env, cwd, input }: ProcessOptions): Child {
  const program = process.platform === "win32" ? locateProgram(name, env) : name;
  const given = typeof input === "string" ? Buffer.from(input) : input;
  const whole = given?.length ? (given as Uint8Array<ArrayBuffer>) : undefined;
  const bytes = Array.isArray(given) ? streamOf(given) : whole;
  if (!deno) return Bun.spawn([program, ...args], { env, cwd, stdio: [bytes ?? "ignore", "pipe", "pipe"] });

  const streams = { stdin: bytes ? "piped" : "null", stdout: "piped", stderr: "piped" } as const;
  const child = new deno.Command(program, { args, env, cwd, clearEnv: true, ...streams }).spawn();
  const feeding =
    bytes && (bytes instanceof ReadableStream ? bytes : new Blob([bytes]).stream()).pipeTo(child.stdin);
  // A child that exits without reading breaks the pipe; its exit code says whether that matters.
  feeding?.catch(() => {});
  let running = true;
  return {
    stdout: child.stdout,
    stderr: child.stderr,
    exited: child.status.then(({ code }) => {
      running = false;
      return code;
    }),
    kill: (signal) => void (running && child.kill(signal)),
  };
}

/**
 * Finds a program on the PATH of `env`. Given a bare name, Bun would look in the current
 * directory first, and run a `git.exe` that came with the repository.
 */
export function locateProgram(program: string, env: Record<string, string | undefined>): string {
  if (deno || /[\\/]/.test(program)) return program;
  const PATH = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH")?.[1];
  const found = Bun.which(program, { PATH });
  if (!found) throw systemError("ENOENT", `${program} is not on PATH`);
  return found;
}

export const HAS_PSEUDOTERMINALS = process.platform !== "win32";

/** Lets a program have our terminal until it exits. Returns whether it succeeded. */
export function handOverTerminal(
  [program, ...args]: [string, ...string[]],
  env: Record<string, string>,
): boolean {
  // Loaded only here, since it would slow the start of every command.
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const { status, error } = spawnSync(program, args, { env, stdio: "inherit" });
  if (error) throw error;
  return status === 0;
}

/** A process that this invocation ran. It is remembered until a diagnostic log takes it. */
interface TracedProcess {
  argv: readonly string[];
  startedAt: number;
  durationMs: number;
  exitCode?: number | null;
  error?: string;
}

/** The most processes that are remembered, so that a command which never writes a log does not accumulate them. */
const MAX_KEPT = 500;

const finished: TracedProcess[] = [];

/** Call before starting a process, and call the result once it has ended or failed to start. */
export function traceProcess(argv: readonly string[]) {
  const startedAt = Date.now();
  return (end: Pick<TracedProcess, "exitCode" | "error">): void => {
    if (finished.push({ argv, startedAt, durationMs: Date.now() - startedAt, ...end }) > MAX_KEPT)
      finished.shift();
  };
}

/** Returns the processes that have ended since the last call, and forgets them. */
export const takeTracedProcesses = (): TracedProcess[] => finished.splice(0);
