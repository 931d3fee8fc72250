// What a storage failure tells the caller: above all, whether its mutation happened.

import { platformName } from "../platform/runtime.ts";
import { hasCode, messageOf } from "../platform/system-error.ts";
import { failure, mutationDetails, refusalsOf, SlipwayError } from "../protocol/errors.ts";
import { MAX_RECORD } from "../protocol/limits.ts";
import { inspectRun, nothingNext, runDoctor } from "../protocol/next.ts";
import { JournalError } from "./journal.ts";
import { type JournalKind, type JournalRef, RUNS } from "./kind.ts";

const { failure: failureOfKind } = refusalsOf<string>();

export const storeUnavailable = ({ noun }: JournalKind, reason: string) =>
  failure("runstore_unavailable", `The ${noun} store cannot be used: ${reason}.`, runDoctor);

export const notFound = ({ kind, id }: JournalRef) =>
  failureOfKind(kind.codes.notFound, `There is no ${kind.noun} ${id} in this repository.`, kind.list);

export function invalid(
  { kind, id }: JournalRef,
  reason: string,
  damage?: { isNewer: boolean },
): SlipwayError {
  const hint = damage && !damage.isNewer ? ` To see what can be saved: slipway repair ${id}` : "";
  const message = `The journal of ${kind.noun} ${id} cannot be used: ${reason}. It was left as it is.${hint}`;
  return failureOfKind(kind.codes.invalid, message, kind.list);
}

export const busy = ({ kind, id }: JournalRef, forMutation: boolean) =>
  failureOfKind(
    kind.codes.busy,
    `Another process has held the lock on ${kind.noun} ${id} for too long. Try again when it has finished.`,
    kind.inspect(id),
    forMutation ? mutationDetails("lock_open") : undefined,
  );

export const runNotFound = (id: string) => notFound({ kind: RUNS, id });

export const journalInvalid = (id: string, reason: string, damage?: { isNewer: boolean }) =>
  invalid({ kind: RUNS, id }, reason, damage);

export const runBusy = (id: string, forMutation: boolean) => busy({ kind: RUNS, id }, forMutation);

const NEEDS_MIGRATION = "run_needs_migration";

export const isGoFormat = (error: unknown): boolean =>
  error instanceof SlipwayError && error.code === NEEDS_MIGRATION;

export const needsMigration = (id: string) =>
  refusalsOf<typeof NEEDS_MIGRATION>().failure(
    NEEDS_MIGRATION,
    `Run ${id} is in the Go tool's format, which is read but never changed. Convert it first: slipway migrate ${id}`,
    inspectRun(id),
  );

export const recordTooLarge = ({ kind, id }: JournalRef, size: number) =>
  failure(
    "journal_record_too_large",
    `The record would take ${size} bytes; the limit is ${MAX_RECORD}.`,
    kind.inspect(id),
    {
      context: "journal record",
      size,
      limit: MAX_RECORD,
    },
  );

export const notCommitted = (phase: string, cause: unknown, remedy = "It is safe to repeat the command.") =>
  failure(
    "mutation_not_committed",
    `Nothing was recorded: ${messageOf(cause)}. ${remedy}`,
    nothingNext,
    mutationDetails(phase),
  );

/** `notCommitted` for a command's first write to `store`, which is where a sandbox refuses it. */
export const writeFailure = (store: string) => (phase: string, cause: unknown) =>
  notCommitted(phase, cause, isWriteForbidden(cause) ? writeAccessRemedy(store) : undefined);

export const notKnownDurable =
  ({ kind, id }: JournalRef) =>
  (phase: string, cause: unknown) =>
    failure(
      "mutation_outcome_ambiguous",
      `The record was written, but may not survive a crash: ${messageOf(cause)}. Repeat the command; it applies once.`,
      kind.inspect(id),
      mutationDetails(phase, { ambiguous: true }),
    );

export const directorySwapped = ({ kind, id }: JournalRef) =>
  failure(
    "mutation_outcome_ambiguous",
    `The directory of ${kind.noun} ${id} was moved or replaced while it was being changed.`,
    kind.inspect(id),
    mutationDetails("namespace_check", { ambiguous: true, namespace_detached: true }),
  );

const IN_THE_WAY = "A directory is in its place. Move that away, then repeat the command; it applies once.";

export const projectionStale =
  ({ kind, id }: JournalRef) =>
  (phase: string, cause: unknown) =>
    failure(
      "mutation_committed_projection_stale",
      `The record is safe, but ${kind.files.projection} could not be updated: ${messageOf(cause)}. ${hasCode(cause, "EISDIR") ? IN_THE_WAY : "The next change rewrites it."}`,
      kind.inspect(id),
      mutationDetails(phase, { committed: true, projection_stale: true }),
    );

/** Runs one phase of a mutation. An error that is not already slipway's own is converted by `report`. */
export function during<T>(phase: string, report: (phase: string, cause: unknown) => Error, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof SlipwayError || error instanceof JournalError ? error : report(phase, error);
  }
}

/** How a sandbox refuses a write: by a read-only mount, by Landlock, or by macOS's Seatbelt. */
export const isWriteForbidden = (error: unknown): boolean => hasCode(error, "EROFS", "EACCES", "EPERM");

/** codex's sandbox keeps all of `.git` read-only, and fails to start on an `--add-dir` there that does not exist. */
export function writeAccessRemedy(store: string, isWindows = platformName().startsWith("windows")): string {
  const commands = isWindows ? powerShellCommands(store) : posixCommands(store);
  return `If an agent's sandbox is the cause, let it write slipway's own directory, but never all of .git, whose hooks and configuration would let an agent out. For codex, the user runs${isWindows ? " in PowerShell" : ""}: ${commands}`;
}

const CODEX = "codex --sandbox workspace-write --add-dir";

function posixCommands(store: string): string {
  const word = `'${store.replaceAll("'", "'\\''")}'`;
  return `mkdir -p ${word} && ${CODEX} ${word}`;
}

/** Windows PowerShell has no `&&`, and takes a curly single quote for a straight one. */
function powerShellCommands(store: string): string {
  const word = `'${store.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
  const ownerOnly = `icacls ${word} /inheritance:r /grant:r "$(whoami):(OI)(CI)F"`;
  return `New-Item -ItemType Directory -Force ${word}; ${ownerOnly}; ${CODEX} ${word}`;
}
