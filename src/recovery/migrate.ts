// Converts a Run from the Go tool's format, a record at a time.
import { join } from "node:path";
import { GoReader } from "../compat/go/reader.ts";
import { readRun } from "../engine/load.ts";
import type { Repository } from "../engine/repository.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { RunEvent } from "../run/events.ts";
import { type HeldJournal, isGoJournal, openJournal } from "../store/held.ts";
import type { JournalRecord } from "../store/record.ts";
import { encodeAll, keepOriginal, replaceJournal } from "../store/replace.ts";
import { settleRun } from "./settle.ts";

export const GO_ORIGINAL = "journal.go.jsonl";

export const migratedAt = (at: string): JournalRecord<RunEvent> => ({
  at,
  events: [{ type: "run_migrated", original: GO_ORIGINAL }],
});

export interface Migration {
  /** How many of the Go tool's records it had. */
  records: number;
  /** The path at which the Go tool's journal is kept. */
  original: string;
}

/** The Runs in the Go tool's format, and those that are locked, which may be. */
export async function goRunIds({ store }: Repository): Promise<string[]> {
  const ids = store.ids();
  const verdicts = await Promise.all(
    ids.map((id) =>
      store.hold(id, "shared", isGo).catch((error) => {
        if (!(error instanceof SlipwayError)) throw error;
        return error.code === "run_busy";
      }),
    ),
  );
  return ids.filter((_, index) => verdicts[index]);
}

/** Undefined for a Run that is in our format already. */
export async function migrateRun(
  repository: Repository,
  id: string,
  dryRun: boolean,
): Promise<Migration | undefined> {
  const migration = await repository.store.hold(id, dryRun ? "shared" : "exclusive", (held) =>
    isGo(held) ? convert(held, repository.now(), dryRun) : undefined,
  );
  if (!migration) await (dryRun ? readRun : settleRun)(repository, id);
  return migration;
}

function isGo(held: HeldJournal<RunEvent>): boolean {
  using file = openJournal(held, "read");
  return isGoJournal(file);
}

function convert(held: HeldJournal<RunEvent>, at: string, dryRun: boolean): Migration {
  using open = new DisposableStack();
  const reader = new GoReader(open.use(openJournal(held, "read")), held.id);
  function* records(): Generator<JournalRecord<RunEvent>> {
    yield* reader;
    // Windows renames nothing over a file that is open.
    open.dispose();
    yield migratedAt(at);
  }
  const lines = encodeAll(held, records());
  // Encoding is the check.
  if (dryRun) lines.forEach(() => {});
  else
    replaceJournal(
      held,
      lines,
      () => reader.glance,
      () => keepOriginal(held, GO_ORIGINAL),
    );
  return { records: reader.count, original: join(held.paths.directory, GO_ORIGINAL) };
}
