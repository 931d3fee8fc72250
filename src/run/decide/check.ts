// Which command a check may run, when that needs the user's consent, and which checks may be dropped.

import { refusalsOf } from "../../protocol/errors.ts";
import { runCommand } from "../../protocol/next.ts";
import { REDACTED, REMOVED_TEXT } from "../../protocol/removals.ts";
import { commandWords } from "../../protocol/text.ts";
import type { PinnedCheck } from "../events/audit.ts";
import type { CheckRan, EventOf } from "../events.ts";
import { type Run, redactionsOf } from "../run.ts";

export type CheckCode =
  | "check_not_found"
  | "check_command_mismatch"
  | "check_command_removed"
  | "check_consent_required"
  | "check_required";

const { failure } = refusalsOf<CheckCode>();

/** A command to run as a check. */
export interface Check {
  name: string | null;
  argv: string[];
  /** From the root of the worktree. */
  directory: string;
  timeoutSec: number | null;
}

type Command = Pick<Check, "argv" | "directory">;

export const isSameArgv = (a: string[], b: string[]): boolean =>
  a.length === b.length && a.every((word, i) => word === b[i]);
const isSameCommand = (a: Command, b: Command): boolean =>
  a.directory === b.directory && isSameArgv(a.argv, b.argv);

export const toCheck = ({ name, argv, timeout_sec }: PinnedCheck): Check => ({
  name,
  argv,
  directory: "",
  timeoutSec: timeout_sec,
});

/** The pinned checks of these names, or all of them. */
export function pinnedChecks(run: Run, names?: string[]): Check[] {
  const { checks } = run.settings;
  const pinned =
    checks.length === 0 ? "It pinned none" : `It pinned ${checks.map(({ name }) => name).join(", ")}`;
  const notFound = (what: string) =>
    failure(
      "check_not_found",
      `Run ${run.id} has no command for ${what}. ${pinned}. Give a command after --.`,
    );
  if (!names && checks.length === 0) throw notFound("any check");

  return (names ?? checks.map(({ name }) => name)).map((name) => {
    const check = checks.find((each) => each.name === name);
    if (!check) throw notFound(`the check ${name}`);
    if (wasRemoved(run, check.argv)) throw commandRemoved(run, name);
    return toCheck(check);
  });
}

const commandRemoved = ({ id }: Run, name: string) =>
  failure(
    "check_command_removed",
    `The command of the check ${name} was removed from Run ${id}, and the name takes no other. To go on: slipway fork ${id}`,
  );

/** Whether `argv` is only the placeholder or the cleaned copy of a command that was redacted or lost. */
const wasRemoved = (run: Run, argv: string[]): boolean =>
  argv[0] === REMOVED_TEXT ||
  redactionsOf(run).some((event) =>
    event.removed_texts.some(({ cleaned_list }) => cleaned_list && isSameArgv(cleaned_list, argv)),
  );

/** The checks whose name is tied to one command: the pinned ones, and each required one that has been run. */
function boundChecks(run: Run): Check[] {
  const { checks, required_checks } = run.settings;
  const bound = new Map(checks.map((check) => [check.name, toCheck(check)]));
  for (const event of run.checks.runs) {
    const { name, argv, directory } = event;
    if (name !== null && required_checks.includes(name) && !bound.has(name))
      bound.set(name, { name, argv, directory, timeoutSec: null });
  }
  return [...bound.values()];
}

/** The check that a typed command stands for. `argv` is as it will be stored. */
export function identifyCheck(run: Run, check: Check): Check {
  const bound = boundChecks(run);
  if (check.name === null) return bound.find((each) => isSameCommand(each, check)) ?? check;
  const owner = bound.find(({ name }) => name === check.name);
  if (!owner) return check;
  // A check bound to the root may be typed anywhere, and runs in the root. slipway never changes to another stored
  // directory, since the sender of a fetched Run may have chosen it.
  if (isSameCommand(owner, owner.directory === "" ? { ...check, directory: "" } : check)) return owner;
  if (wasRemoved(run, owner.argv)) throw commandRemoved(run, check.name);
  const where = owner.directory && ` in ${JSON.stringify(owner.directory)}`;
  throw failure(
    "check_command_mismatch",
    `In Run ${run.id} the check ${check.name} is ${JSON.stringify(owner.argv)}${where}, and takes no other command. Use another name for this one.`,
  );
}

/** Whether `word` is `cleaned` with anything in place of what a redaction took out. */
export function matchesRedacted(cleaned: string, word = ""): boolean {
  const [first = "", ...middle] = cleaned.split(REDACTED);
  const last = middle.pop();
  if (last === undefined) return word === first;
  // Not a regular expression, which would backtrack. The earliest match of a part leaves most room for the rest.
  let end = first.length;
  for (const part of middle) {
    const at = word.indexOf(part, end);
    if (at < 0) return false;
    end = at + part.length;
  }
  return word.startsWith(first) && word.slice(end).endsWith(last);
}

/** The `series` number that earlier runs of the same check have, or the next unused number. */
export function seriesFor(run: Run, check: Check): number {
  // A redacted command can never be typed again exactly. Unless a matching command counts as a repeat, its check stays
  // stale for ever.
  const isRepeatOf = ({ argv, directory }: Command) =>
    isSameCommand({ argv, directory }, check) ||
    (directory === check.directory &&
      argv.length === check.argv.length &&
      wasRemoved(run, argv) &&
      argv.every((word, i) => matchesRedacted(word, check.argv[i])));
  let next = 0;
  for (const event of run.checks.runs) {
    if (event.name === check.name && (check.name !== null || isRepeatOf(event))) return event.series;
    next = Math.max(next, event.series + 1);
  }
  return next;
}

/** What reports call a check: its name, or else its command. */
export const checkLabel = ({ name, argv, directory }: Pick<Check, "name" | keyof Command>): string =>
  name ?? commandWords(argv) + (directory && ` (in ${directory})`);

/** Withdraws every check that reports call `label` and that is not required. */
export function decideDrop(run: Run, label: string): EventOf<"check_dropped">[] {
  const { required_checks: required } = run.settings;
  const latest = new Map(run.checks.runs.map((event) => [event.series, event]));
  const optional = [...latest.values()].filter(({ name }) => name === null || !required.includes(name));
  const meant = optional.filter((check) => checkLabel(check).normalize() === label.normalize());
  const dropped = run.checks.dropped;
  const stillCounts = ({ series }: CheckRan) => !dropped.has(series);
  if (meant.length > 0)
    return meant.filter(stillCounts).map(({ series }) => ({ type: "check_dropped", series }));

  if (required.includes(label.normalize()))
    throw failure("check_required", `Run ${run.id} requires the check ${label}, so it cannot be dropped.`);
  const labels = optional.filter(stillCounts).map((check) => JSON.stringify(checkLabel(check)));
  const choice = labels.length > 0 ? `These can be dropped: ${labels.join(", ")}` : "It has none to drop";
  throw failure("check_not_found", `Run ${run.id} has run no check ${JSON.stringify(label)}. ${choice}.`);
}

/**
 * Those of `checks` that still need the user's consent. Naming a check counts as consent, unless the Run was fetched or
 * taken over: it then brings commands that this user may never have seen. Relocation clears earlier consent, and a
 * fetched Run must be relocated before it can be changed, so its sender's consent never counts.
 */
export function lackingConsent(run: Run, checks: Check[], { named }: { named: boolean }): Check[] {
  const { allowed, areForeign } = run.checks;
  return named && !areForeign ? [] : checks.filter(({ name }) => name === null || !allowed.has(name));
}

export function consentMessage(checks: Check[]): string {
  const commands = checks.map((check) => `${check.name}: ${JSON.stringify(check.argv)}`).join("; ");
  return `Nothing was run. These commands come from a configuration file and need your consent (${commands}). To give it, add --allow-checks.`;
}

export function consentRequired(run: Run, checks: Check[], name?: string) {
  return failure(
    "check_consent_required",
    consentMessage(checks),
    runCommand(
      "allow-checks",
      ["check", "--run", run.id],
      [...(name ? ["--name", name] : []), "--allow-checks"],
    ),
  );
}
