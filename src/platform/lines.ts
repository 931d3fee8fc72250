// Reads another program's JSON Lines file, of any size, in bounded memory.
import { constants, readSync } from "node:fs";
import { openDescriptor } from "./files.ts";
import { noteGarbage } from "./runtime.ts";

export const MAX_LINE = 16 * 1024 * 1024;
const FIRST_BUFFER = 64 * 1024;
const LINE_FEED = 0x0a;

export interface FileLine {
  offset: number;
  /** Where the next line starts. */
  end: number;
  /** Without the line feed, and valid only until the next line is taken. Absent if `MAX_LINE` is reached. */
  bytes?: Buffer;
  /** False for a last line that has no line feed yet. */
  isEnded: boolean;
}

export function* linesOf(path: string, from = 0): Generator<FileLine> {
  // Not blocking, in case it is a FIFO.
  using file = openDescriptor(path, constants.O_RDONLY | constants.O_NONBLOCK);
  let buffer = Buffer.allocUnsafe(FIRST_BUFFER);
  let offset = from;
  let position = from;
  let held = 0;
  const lineTo = (end: number, bytes: Buffer, isEnded: boolean): FileLine => ({
    offset,
    end,
    bytes: end - offset >= MAX_LINE ? undefined : bytes,
    isEnded,
  });

  for (;;) {
    const count = readSync(file.fd, buffer, held, buffer.length - held, position);
    if (count === 0) break;
    position += count;
    const filled = buffer.subarray(0, held + count);
    let start = 0;
    for (let feed = filled.indexOf(LINE_FEED, held); feed >= 0; feed = filled.indexOf(LINE_FEED, start)) {
      const end = position - filled.length + feed + 1;
      yield lineTo(end, filled.subarray(start, feed), true);
      offset = end;
      start = feed + 1;
    }
    const rest = filled.subarray(position - offset >= MAX_LINE ? filled.length : start);
    if (rest.length === buffer.length) buffer = Buffer.allocUnsafe(buffer.length * 4);
    held = rest.copy(buffer);
  }
  if (position > offset) yield lineTo(position, buffer.subarray(0, held), false);
}

/** Undefined unless `bytes` are one JSON object. Space and a byte order mark may surround it. */
export function jsonObjectIn(bytes: Buffer): Record<string, unknown> | undefined {
  noteGarbage(bytes.length);
  const text = bytes.toString().trim();
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
