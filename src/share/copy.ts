// All of a Run that travels: its journal and the chapters that the journal names.
import { setImmediate } from "node:timers/promises";
import { neededMaterials } from "../engine/chapters.ts";
import { readHistory } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import type { History } from "../engine/scan-history.ts";
import { noteGarbage } from "../platform/runtime.ts";
import { hexOf } from "../protocol/digest.ts";
import { plural } from "../protocol/text.ts";
import { JOURNAL_FILE, MAX_COPY } from "../query/archives.ts";
import type { RunEvent } from "../run/events.ts";
import { needsMigration } from "../store/failures.ts";
import type { Journal } from "../store/journal.ts";
import type { Materials } from "../store/materials.ts";
import { type Passage, type SharedPart, textPart } from "./consent.ts";
import { refuse } from "./errors.ts";

export type SealedHistory = History & { journal: Journal<RunEvent> };

export interface RunCopy extends SealedHistory {
  materials: Materials;
}

/** The Run as this clone's store has it. */
export async function readOwnCopy(repository: Repository, id: string): Promise<RunCopy> {
  // Finding a Run by its slug has read it once already. Bun can free that only after a turn of the event loop.
  await setImmediate();
  noteGarbage(MAX_COPY);
  const { journal, ...history } = await readHistory(repository, id);
  if (!journal) throw needsMigration(id);
  const read = (digest: string) => [digest, repository.store.readMaterial(id, digest)] as const;
  const copy = { ...history, journal, materials: new Map(neededMaterials(history.run).map(read)) };
  if (partsOf(copy, String).reduce((sum, { bytes }) => sum + bytes, 0) > MAX_COPY)
    throw refuse("run_too_large", `Run ${id} takes over ${MAX_COPY} bytes, so no other clone would read it.`);
  return copy;
}

function* passagesOf(records: Journal<RunEvent>["records"]): Generator<Passage> {
  for (const { sequence, events, line } of records) {
    yield { place: `line ${sequence}`, content: events };
    // Searching a record decodes its long texts again.
    noteGarbage(line.length);
  }
}

/** `nameOf` gives a chapter's file from the hex digits of its digest. */
export function partsOf(
  { journal: { records }, materials }: RunCopy,
  nameOf: (hex: string) => string,
): SharedPart[] {
  return [
    {
      name: JOURNAL_FILE,
      bytes: records.reduce((sum, { line }) => sum + line.length, 0),
      about: `${plural(records.length, "record")}: the goal, answers, Outcomes, checks and their output, usage, and paths on this machine`,
      passages: { [Symbol.iterator]: () => passagesOf(records) },
    },
    ...[...materials].map(([digest, text]) =>
      textPart(nameOf(hexOf(digest)), text, "a chapter of the Issue"),
    ),
  ];
}
