// Runs a check and records what was seen. No lock is held while the command runs.
import { join } from "node:path";
import { type Supervision, supervise } from "../platform/supervise.ts";
import { byteSize } from "../protocol/text.ts";
import { type Check, identifyCheck, seriesFor } from "../run/decide/check.ts";
import type { CheckRan, EventOf } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { Redactor, redactArgv } from "../secrets/redactor.ts";
import { treeOrNull } from "./facts.ts";
import { mutate } from "./mutate.ts";
import { type Repository, waitingForLocks } from "./repository.ts";

export interface CheckResult {
  /** The Run after the check was recorded. */
  run: Run;
  event: CheckRan;
  /** Why the command could not be started, or a tree not be read; and what was redacted. */
  warnings: string[];
}

export type CheckOptions = Partial<Pick<Supervision, "stdin" | "onOutput" | "signal">>;

/**
 * Whether the Run already stores this command. It is then not redacted again, since newer rules could change it into a
 * different check.
 */
function isOnRecord(run: Run, argv: string[]): boolean {
  const stored = [...run.settings.checks, ...run.checks.runs];
  return stored.some((each) => each.argv.join("\0") === argv.join("\0"));
}

/**
 * Runs a check and records it. For a command that the user did not type, the caller must get consent first: see
 * `lackingConsent`.
 */
export async function runCheck(
  repository: Repository,
  run: Run,
  asked: Check,
  options: CheckOptions = {},
): Promise<CheckResult> {
  const stored = isOnRecord(run, asked.argv) ? { argv: asked.argv, rules: [] } : await redactArgv(asked.argv);
  const check = identifyCheck(run, { ...asked, argv: stored.argv });
  const action_id = run.current?.id ?? null;
  const timeoutSec = asked.timeoutSec ?? check.timeoutSec;
  const seen = await observeCheck(
    repository,
    { ...check, argv: asked.argv, timeoutSec },
    { ...stored, argv: check.argv },
    options,
  );
  const event: CheckRan = { type: "check_ran", series: 0, ...seen.event, action_id };
  const recorded = await mutate(waitingForLocks(repository, repository.lockWait), run.id, (latest) => {
    // Another check may have bound the name, or begun the series, in the meantime.
    identifyCheck(latest, check);
    event.series = seriesFor(latest, check);
    return { events: [event] };
  });
  return { run: recorded, event, warnings: seen.warnings };
}

/** The result of running a check, whether or not it is recorded in a Run. */
export type ObservedCheck = Omit<CheckRan, "type" | "series">;

/** Runs `check`, and records nothing. `stored` is its command without credentials, and the rules that found any. */
export async function observeCheck(
  repository: Repository,
  check: Check,
  stored: { argv: string[]; rules: string[] },
  options: CheckOptions,
): Promise<{ event: ObservedCheck; warnings: string[] }> {
  const { timeoutSec } = check;
  const warnings = new Set<string>();
  const readTree = () =>
    treeOrNull(repository.worktree.tree(), (reason) =>
      warnings.add(`The tree could not be read, so this check counts as unknown: ${reason}`),
    );

  const tail = new OutputTail();
  const tree_before = await readTree();
  const [started_at, start] = [repository.now(), performance.now()];
  const ending = await supervise(check.argv, {
    cwd: join(repository.workspace.worktree_root, check.directory),
    stdin: options.stdin ?? "ignore",
    timeoutMs: timeoutSec === null ? undefined : timeoutSec * 1000,
    signal: options.signal,
    onOutput(chunk, stream) {
      tail.add(chunk);
      return options.onOutput?.(chunk, stream);
    },
  });
  const duration_ms = Math.round(performance.now() - start);
  if (ending.error) {
    warnings.add(ending.error);
    tail.add(Buffer.from(ending.error));
  }
  const [tree_after, output] = await Promise.all([readTree(), tail.redacted()]);
  const rules = [...new Set([...stored.rules, ...output.rules])];
  if (rules.length > 0)
    warnings.add(
      `What looks like a credential (${rules.join(", ")}) was replaced with [REDACTED] in the record.`,
    );

  const event: ObservedCheck = {
    name: check.name,
    argv: stored.argv,
    directory: check.directory,
    action_id: null,
    started_at,
    duration_ms,
    exit_code: ending.exitCode,
    signal: ending.signal,
    cut_short: ending.cutShort,
    output_tail: output.text,
    output_bytes: tail.bytes,
    tree_before,
    tree_after,
  };
  return { event, warnings: [...warnings] };
}

/** Records that the user agreed to these pinned checks. */
export function allowChecks(
  repository: Repository,
  runId: string,
  checks: Check[],
  by: EventOf<"checks_allowed">["by"],
): Promise<Run> {
  const names = checks.flatMap(({ name }) => name ?? []);
  return mutate(repository, runId, () => ({ events: [{ type: "checks_allowed", names, by }] }));
}

const TAIL = 16 * 1024;
/** Extra bytes kept before the tail, so that a credential which straddles the cut is whole when it is searched for. */
const MARGIN = 16 * 1024;

/** The end of a command's output, in constant memory and without its credentials. */
export class OutputTail {
  bytes = 0;
  readonly #window = Buffer.alloc(TAIL + MARGIN);

  add(chunk: Uint8Array): void {
    const kept = chunk.subarray(Math.max(chunk.length - this.#window.length, 0));
    this.#window.copyWithin(0, kept.length).set(kept, this.#window.length - kept.length);
    this.bytes += chunk.length;
  }

  async redacted(): Promise<{ text: string; rules: string[] }> {
    const redactor = new Redactor();
    const held = this.#window.subarray(Math.max(this.#window.length - this.bytes, 0));
    // Skip the margin's first line, which is incomplete: removing credentials and colour codes can bring it into the
    // tail.
    const start = this.bytes > held.length ? held.subarray(0, MARGIN).indexOf("\n") + 1 : 0;
    // A colour code in the middle of a credential would hide it, and is only noise in a report.
    const text = await redactor.redact(
      process.getBuiltinModule("node:util").stripVTControlCharacters(held.subarray(start).toString()),
    );
    return { text: lastBytes(text), rules: redactor.rules };
  }
}

function lastBytes(text: string): string {
  if (byteSize(text) <= TAIL) return text;
  const end = Buffer.from(text).subarray(-TAIL);
  return end.subarray(end.findIndex((byte) => (byte & 0xc0) !== 0x80)).toString();
}
