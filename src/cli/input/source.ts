import type { SlipwayError } from "../../protocol/errors.ts";
import { MAX_ENVELOPE } from "../../protocol/limits.ts";
import type { FetchedSource } from "../../protocol/source/catalog.ts";
import { classify } from "../../protocol/source/classify.ts";
import { EnvelopeError, parseEnvelope } from "../../protocol/source/envelope.ts";
import { readInput } from "./text.ts";

/** Reads and classifies an Issue's envelope. `refuse` gets a whole sentence. */
export async function readSourceFile(
  path: string,
  refuse: (message: string) => SlipwayError,
): Promise<FetchedSource> {
  const unusable = (problem: string) => refuse(`The source ${problem}.`);
  const bytes = readInput(path, MAX_ENVELOPE, unusable);
  if (!bytes) throw unusable(`is over the limit of ${MAX_ENVELOPE} bytes`);
  try {
    return await classify(parseEnvelope(bytes));
  } catch (error) {
    throw error instanceof EnvelopeError ? unusable(error.message) : error;
  }
}
