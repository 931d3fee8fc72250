// Replaces a journal with a whole new one, or leaves the old one. The caller holds the exclusive lock.
import { join } from "node:path";
import { replaceFile } from "../platform/durable.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import { during, notAdmitted, notKnownDurable, projectionStale } from "./failures.ts";
import type { HeldRun } from "./held.ts";
import { encodeProjection, type ProjectionFields } from "./projection.ts";
import { type Head, headOf } from "./record.ts";

export type Line = Head & { line: Buffer };

/**
 * `lines` is read once and may throw, which leaves everything as it was. `beforeRename` then makes durable
 * whatever the new journal refers to. `fields` is asked for last.
 */
export function replaceJournal(
  held: HeldRun<unknown>,
  lines: Iterable<Line>,
  fields: () => ProjectionFields,
  beforeRename: () => void = () => {},
): void {
  const { kind, disk, paths, lock } = held;
  const draft = join(paths.directory, `.${kind.files.journal}.tmp`);
  const head = during("journal_replace", notAdmitted(paths.store), () => {
    disk.remove(draft);
    try {
      const last = writeLines(held, draft, lines);
      beforeRename();
      if (lock.isDetached()) throw new Error(`${paths.directory} was moved or replaced`);
      disk.rename(draft, paths.journal);
      return last;
    } catch (error) {
      disk.remove(draft);
      throw error;
    }
  });
  // Before the projection names the new head, which the old journal does not have.
  during("journal_sync", notKnownDurable(held), () => disk.syncDirectory(paths.directory));
  during("projection_write", projectionStale(held), () =>
    replaceFile(disk, paths.projection, encodeProjection(held, head, fields())),
  );
}

function writeLines({ disk }: HeldRun<unknown>, path: string, lines: Iterable<Line>): Head {
  using file = disk.open(path, "create");
  let [offset, head]: [number, Head | undefined] = [0, undefined];
  for (const each of lines) {
    file.write(offset, each.line);
    offset += each.line.length;
    head = headOf(each);
  }
  if (!head) throw new Error("A journal needs a record");
  file.sync();
  return head;
}

/** Copies the journal to `name` in its directory, durably. */
export function keepOriginal({ disk, paths }: HeldRun<unknown>, name: string): void {
  const draft = join(paths.directory, ".original.tmp");
  disk.remove(draft);
  {
    using original = disk.open(paths.journal, "read");
    using copy = disk.open(draft, "create");
    for (let offset = 0, size = original.size(); offset < size; offset += MAX_RECORD) {
      copy.write(offset, original.read(offset, Math.min(MAX_RECORD, size - offset)));
    }
    copy.sync();
  }
  disk.rename(draft, join(paths.directory, name));
  disk.syncDirectory(paths.directory);
}
