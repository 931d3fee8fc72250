// Converts a Run from the Go tool's format, a record at a time.
import { join } from "node:path";
import { GoReader } from "../compat/go/reader.ts";
import { readRun } from "../engine/load.ts";
import { mutate } from "../engine/mutate.ts";
import type { Repository } from "../engine/repository.ts";
import { selectRun } from "../engine/select.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { type HeldJournal, isGoJournal, openJournal } from "../store/held.ts";
import type { JournalRecord } from "../store/record.ts";
import { encodeAll, keepOriginal, replaceJournal } from "../store/replace.ts";

/** The name under which a Run's directory keeps the Go tool's journal. */
export const GO_ORIGINAL = "journal.go.jsonl";

export const migratedAt = (at: string): JournalRecord<RunEvent> => ({
  at,
  events: [{ type: "run_migrated", original: GO_ORIGINAL }],
});

interface Migration {
  /** How many of the Go tool's records it had. */
  records: number;
  /** The path at which the Go tool's journal is kept. */
  original: string;
}

/** With neither `migration` nor `error`, the Run was in our format already. */
export interface MigrationAttempt {
  id: string;
  migration?: Migration;
  error?: SlipwayError;
}

/** Without `reference`, it tries every Run in the Go tool's format, and goes on after one that fails. */
export async function migrateRuns(
  repository: Repository,
  reference: string | undefined,
  dryRun: boolean,
): Promise<MigrationAttempt[]> {
  if (reference !== undefined) {
    const id = await selectRun(repository, reference);
    return [{ id, migration: await migrateRun(repository, id, dryRun) }];
  }
  const attempts: MigrationAttempt[] = [];
  for (const id of await goRunIds(repository)) {
    try {
      attempts.push({ id, migration: await migrateRun(repository, id, dryRun) });
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      attempts.push({ id, error });
    }
  }
  return attempts;
}

/** The Runs in the Go tool's format, and those whose format is unknown because they are locked. */
async function goRunIds({ store }: Repository): Promise<string[]> {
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
async function migrateRun(
  repository: Repository,
  id: string,
  dryRun: boolean,
): Promise<Migration | undefined> {
  const migration = await repository.store.hold(id, dryRun ? "shared" : "exclusive", (held) =>
    isGo(held) ? convert(held, repository.now(), dryRun) : undefined,
  );
  if (!migration) await (dryRun ? readRun : acknowledgeJournal)(repository, id);
  return migration;
}

/** Records nothing, but syncs a journal and updates its projection, in case the command that replaced it died. */
export const acknowledgeJournal = (repository: Repository, id: string): Promise<Run> =>
  mutate(repository, id, () => ({ events: [] }), { foreign: true });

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
  // A dry run still encodes every record, since that is what finds one that does not convert.
  if (dryRun) lines.forEach(() => {});
  else
    replaceJournal(
      held,
      lines,
      () => reader.projection,
      () => keepOriginal(held, GO_ORIGINAL),
    );
  return { records: reader.count, original: join(held.paths.directory, GO_ORIGINAL) };
}
