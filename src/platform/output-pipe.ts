// One output stream of a supervised command.
import { closeSync } from "node:fs";
import type { Readable } from "node:stream";
import { openLibrary } from "./ffi.ts";
import { LIBC } from "./linux.ts";
import { deno } from "./runtime.ts";
import { systemError } from "./system-error.ts";

const O_CLOEXEC = 0o2000000;
/** How long to wait for the end of the stream after the command: its daemon may keep it open for ever. */
const LINGER_MS = 200;
/** The waits are repeated while output still comes, so that a slow reader of ours loses none of it. */
const MAX_LINGERS = 10;

/** Bun gives a child sockets, and Linux refuses to open a socket as `/dev/stderr`, as scripts often do. */
function realPipe(): { read?: number; write?: number } {
  if (deno || process.platform !== "linux") return {};
  const libc = openLibrary(LIBC, { pipe2: { parameters: ["buffer", "i32"], result: "i32" } });
  const ends = new Int32Array(2);
  if (libc.pipe2(new Uint8Array(ends.buffer), O_CLOEXEC) !== 0) throw systemError("EMFILE", "pipe2 failed");
  return { read: ends[0], write: ends[1] };
}

/** Nothing more is read until what it returns is settled. */
type Sink = (chunk: Uint8Array) => unknown;

interface Source {
  read(): Promise<{ value?: Uint8Array }>;
  cancel(): unknown;
}

// Not `Readable.toWeb`, whose cancellation Deno reports as an uncaught error.
function sourceOf(stream: Readable): Source {
  const chunks = stream[Symbol.asyncIterator]();
  return { read: () => chunks.next(), cancel: () => stream.destroy() };
}

export class OutputPipe implements Disposable {
  readonly #ends = realPipe();
  #source: Source | undefined;
  #copying: Promise<void> | undefined;
  #chunks = 0;
  #isAtSink = false;

  /** For `spawn`. */
  get stdio(): number | "pipe" {
    return this.#ends.write ?? "pipe";
  }

  /** Starts to hand the output to `sink`. `stream` is what `spawn` made of `stdio`. */
  relay(stream: Readable | null, sink: Sink): void {
    this.#close("write");
    const source = stream
      ? sourceOf(stream)
      : Bun.file(this.#ends.read as number)
          .stream()
          .getReader();
    this.#source = source;
    this.#copying = this.#copy(source, sink);
  }

  /** Call once the command has exited. */
  async drained(): Promise<void> {
    let lingers = 0;
    let lastSeen = -1;
    const timer = setInterval(() => {
      const hasNews = this.#chunks !== lastSeen;
      lastSeen = this.#chunks;
      // While the sink is busy with a chunk, the lack of new ones does not mean that the command is silent.
      if (hasNews ? ++lingers === MAX_LINGERS : !this.#isAtSink) this.#source?.cancel();
    }, LINGER_MS);
    await this.#copying;
    clearInterval(timer);
  }

  async #copy(source: Source, sink: Sink): Promise<void> {
    try {
      for (let read = await source.read(); read.value; read = await source.read()) {
        this.#isAtSink = true;
        await sink(read.value);
        this.#isAtSink = false;
        this.#chunks++;
      }
    } catch {
      // Either we stopped waiting, or whoever reads our output has gone. Closing the stream tells the command so.
      await source.cancel();
    }
    this.#close("read");
  }

  #close(end: "read" | "write"): void {
    const fd = this.#ends[end];
    this.#ends[end] = undefined;
    if (fd !== undefined) closeSync(fd);
  }

  [Symbol.dispose](): void {
    this.#close("write");
    this.#close("read");
  }
}
