// Passes a command's output on to our own stdout and stderr. The writes happen off the main thread, whose timers and
// signal handlers must run even while nobody reads the output.
import { write } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { deno } from "./runtime.ts";
import { STDOUT } from "./stdio.ts";
import { hasCode } from "./system-error.ts";

/** Only a caller that has stopped waiting for its writes can queue this much. The rest is dropped. */
const MAX_QUEUED = 4 * 1024 * 1024;

export class OutputQueue {
  #last: Promise<unknown> = Promise.resolve();
  #queued = 0;

  /** Resolves once `chunk` is written, after all before it. */
  async write(fd: number, chunk: Uint8Array): Promise<void> {
    if (this.#queued > MAX_QUEUED) return;
    this.#queued += chunk.length;
    const written = this.#last.then(() => writeWhole(fd, chunk));
    this.#last = written.catch(() => {}).then(() => (this.#queued -= chunk.length));
    await written;
  }

  get isEmpty(): boolean {
    return this.#queued === 0;
  }

  /** Waits until all is written, or the reader has gone `patienceMs` without taking a chunk. */
  async flush(patienceMs: number): Promise<void> {
    for (let before = Number.POSITIVE_INFINITY; this.#queued > 0 && this.#queued < before; ) {
      before = this.#queued;
      await Promise.race([this.#last, sleep(patienceMs, undefined, { ref: false })]);
    }
  }
}

async function writeSome(fd: number, bytes: Uint8Array): Promise<number> {
  // Deno's node:fs writes on the main thread.
  if (deno) return (fd === STDOUT ? deno.stdout : deno.stderr).write(bytes);
  return (await promisify(write)(fd, bytes, 0, bytes.length, null)).bytesWritten;
}

async function writeWhole(fd: number, bytes: Uint8Array): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    try {
      done += await writeSome(fd, bytes.subarray(done));
    } catch (error) {
      // The caller may have left the descriptor non-blocking.
      if (!hasCode(error, "EAGAIN")) throw error;
      await sleep(1);
    }
  }
}
