// The events that record a redaction.
import { MAX_RECORD } from "../../protocol/limits.ts";
import type { RemovedText, ReplacedMaterial } from "../../protocol/removals.ts";
import { encodedSize } from "../../protocol/text.ts";
import type { RunEvent } from "../events.ts";

/** As many events as it takes to fit them in records; none if all three lists are empty. */
export function redactionEvents(
  texts: RemovedText[],
  materials: ReplacedMaterial[],
  files: string[],
): RunEvent[] {
  const [first = [], ...rest] = inBatches(texts);
  if (first.length + materials.length + files.length === 0) return [];
  return [first, ...rest].map((removed_texts, index) => ({
    type: "texts_redacted",
    removed_texts,
    replaced_materials: index === 0 ? materials : [],
    deleted_files: index === 0 ? files : [],
  }));
}

/** What sealing adds to an entry: a salt, a commitment and their frames. */
const OVERHEAD = 200;

/** Splits `entries` so that an event which lists one batch fits in a record. */
export function inBatches<Entry extends RemovedText>(entries: Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let room = 0;
  for (const entry of entries) {
    const size = encodedSize(entry) + OVERHEAD;
    if (size > room) {
      batches.push([]);
      room = MAX_RECORD / 2;
    }
    batches.at(-1)?.push(entry);
    room -= size;
  }
  return batches;
}
