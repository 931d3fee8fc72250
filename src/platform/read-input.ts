import { readAtMost, readFileAtMost, STDIN } from "./stdio.ts";
import { hasCode, messageOf } from "./system-error.ts";

/**
 * Reads a file or standard input. Undefined if there is more than `limit`.
 * `unavailable` gets the rest of a sentence about the input.
 */
export function readInput(
  origin: string | typeof STDIN,
  limit: number,
  unavailable: (problem: string) => Error,
): Buffer | undefined {
  try {
    return origin === STDIN ? readAtMost(STDIN, limit) : readFileAtMost(origin, limit);
  } catch (error) {
    if (origin === STDIN) throw unavailable(`cannot be read from standard input: ${messageOf(error)}`);
    if (hasCode(error, "ENOENT")) throw unavailable(`file ${origin} does not exist`);
    if (hasCode(error, "ELOOP")) throw unavailable(`file ${origin} is a symlink; name the file itself`);
    throw unavailable(`file ${origin} cannot be read: ${messageOf(error)}`);
  }
}
