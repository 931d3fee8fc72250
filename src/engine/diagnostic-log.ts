// A log of the processes that slipway started for a Run. It is for debugging, and is never read as state.
import * as v from "valibot";
import { takeTracedProcesses } from "../platform/process.ts";
import { messageOf } from "../platform/system-error.ts";
import { count, time } from "../protocol/fields.ts";
import { clip } from "../protocol/text.ts";
import { Redactor, redactArgv } from "../secrets/redactor.ts";
import type { Repository } from "./repository.ts";

export const LOG_FILE = "log.jsonl";
/** The size at which the log is rotated. One rotated file is kept. */
export const MAX_LOG = 256 * 1024;
const MAX_WORDS = 24;
const MAX_WORD = 200;
const MAX_ERROR = 500;

export const logEntry = () =>
  v.object({
    at: time,
    /** Null for the failure of slipway's own work. */
    argv: v.nullable(v.array(v.string())),
    duration_ms: v.nullable(count),
    exit_code: v.nullable(count),
    error: v.nullable(v.string()),
  });

export type LogEntry = v.InferOutput<ReturnType<typeof logEntry>>;

// Redacted before it is cut, since half a credential is not recognised.
const errorText = async (text: string): Promise<string> =>
  clip((await new Redactor().redact(text)).trim(), MAX_ERROR);

/** Adds the processes that have ended since the last call. Call it with no lock held. It never fails. */
export async function writeLog(repository: Repository, runId: string, failure?: unknown): Promise<void> {
  try {
    const entries: LogEntry[] = [];
    for (const { argv, startedAt, durationMs, exitCode, error } of takeTracedProcesses()) {
      const words = (await redactArgv(argv)).argv.map((word) => clip(word, MAX_WORD));
      entries.push({
        at: new Date(startedAt).toISOString(),
        argv: words.length > MAX_WORDS ? [...words.slice(0, MAX_WORDS), "…"] : words,
        duration_ms: durationMs,
        exit_code: exitCode ?? null,
        error: error ? await errorText(error) : null,
      });
    }
    if (failure !== undefined) {
      const error = await errorText(messageOf(failure));
      entries.push({ at: repository.now(), argv: null, duration_ms: null, exit_code: null, error });
    }
    // Each batch starts a line of its own, so that one cut short by a crash spoils no other.
    const bytes = Buffer.from(entries.map((entry) => `\n${JSON.stringify(entry)}`).join(""));
    // Cut between entries, since `slipway redact` could not find a secret whose start had been cut off.
    const start = bytes.indexOf("\n", Math.max(bytes.length - MAX_LOG, 0));
    if (start >= 0) await repository.store.appendSideFile(runId, LOG_FILE, bytes.subarray(start), MAX_LOG);
  } catch {
    // The command's work is done, and a log that cannot be written must not make it look failed.
  }
}
