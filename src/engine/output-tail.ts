// The end of a command's output, in constant memory and without its credentials.
import { byteSize } from "../protocol/text.ts";
import { Redactor } from "../secrets/redactor.ts";

const TAIL = 16 * 1024;
/** Kept as well, so that a credential which straddles the cut is still whole when it is looked for. */
const MARGIN = 16 * 1024;

export class OutputTail {
  bytes = 0;
  readonly #window = Buffer.alloc(TAIL + MARGIN);

  add(chunk: Uint8Array): void {
    const kept = chunk.subarray(Math.max(chunk.length - this.#window.length, 0));
    this.#window.copyWithin(0, kept.length).set(kept, this.#window.length - kept.length);
    this.bytes += chunk.length;
  }

  async redacted(): Promise<{ text: string; rules: string[] }> {
    const redactor = new Redactor();
    const held = this.#window.subarray(Math.max(this.#window.length - this.bytes, 0));
    // Redaction and colour codes can shrink the text until the margin shows, and its first line is cut.
    const start = this.bytes > held.length ? held.subarray(0, MARGIN).indexOf("\n") + 1 : 0;
    // A colour code in the middle of a credential would hide it, and is only noise in a report.
    const text = await redactor.redact(
      process.getBuiltinModule("node:util").stripVTControlCharacters(held.subarray(start).toString()),
    );
    return { text: lastBytes(text), rules: redactor.rules };
  }
}

function lastBytes(text: string): string {
  if (byteSize(text) <= TAIL) return text;
  const end = Buffer.from(text).subarray(-TAIL);
  return end.subarray(end.findIndex((byte) => (byte & 0xc0) !== 0x80)).toString();
}
