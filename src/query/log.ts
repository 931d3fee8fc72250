// Reads a Run's diagnostic log.

import * as v from "valibot";
import { LOG_FILE, logEntry, MAX_LOG } from "../engine/diagnostic-log.ts";
import type { Repository } from "../engine/repository.ts";
import { REPORTED, selectRun } from "../engine/select.ts";

/** Oldest first. `unreadable` counts the lines that are not entries. */
export async function readLog(repository: Repository, reference: string | undefined) {
  const id = await selectRun(repository, reference, ...REPORTED);
  const line = v.pipe(v.string(), v.parseJson(), logEntry());
  const parsed = [`${LOG_FILE}.1`, LOG_FILE]
    .flatMap(
      (name) =>
        repository.store
          .readSideFile(id, name, 2 * MAX_LOG)
          ?.toString()
          .split("\n") ?? [],
    )
    .filter(Boolean)
    .map((text) => v.safeParse(line, text));
  const entries = parsed.flatMap((result) => (result.success ? [result.output] : []));
  return {
    id,
    entries: entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    unreadable: parsed.length - entries.length,
  };
}
