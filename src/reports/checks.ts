// One row for each check, and whether the Run passes them.

import type { Activity } from "../protocol/outcome.ts";
import { checkLabel } from "../run/decide/check.ts";
import type { Tree } from "../run/events/audit.ts";
import type { CheckRan } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { AFTER_LOSS, describeEnding, judgeRun, MISSING, precedesLoss, succeeded } from "../run/unresolved.ts";

export type CheckStatus =
  | "passed"
  | "failed"
  | "stale"
  | "unknown"
  | "reported"
  | "contradicted"
  | "missing"
  | "dropped";

export interface CheckRow {
  /** The command, for a check that has no name. */
  name: string;
  status: CheckStatus;
  /** The status in words, with its cause. */
  reason: string;
  required: boolean;
  /** Null where slipway neither pinned nor ran a command. */
  argv: string[] | null;
  /** How often slipway ran it, and what it saw the last time. */
  runs: number;
  observed: Omit<CheckRan, "type" | "name" | "series" | "argv"> | null;
  /** What the agent last reported about it. */
  reported: Claim | null;
  /** Each Action in which the agent claimed a success that slipway saw fail, even if it has passed since. */
  contradicted_in: string[];
}

interface Claim extends Pick<Activity, "command" | "exit_code" | "summary"> {
  action_id: string;
}

export interface CheckReport {
  /** At least one observed check counts, and every check that counts passed. */
  passes: boolean;
  /** Why not. */
  problems: string[];
  /** The tree that a check must have passed on. */
  tree: Tree | null;
  rows: CheckRow[];
}

/** All that is known of one check. */
interface CheckHistory {
  name: string;
  argv: string[] | null;
  runs: CheckRan[];
  claims: Claim[];
}

/** Whether the check must pass for the Run to pass. */
export const counts = ({ status, observed, required }: CheckRow): boolean =>
  required || (observed !== null && status !== "dropped");

export const droppedIn = (rows: CheckRow[]): number =>
  rows.filter(({ status }) => status === "dropped").length;

/** Against `tree`: by default the one that the Run ended with; for a Run that has not ended, today's. */
export function checkReport(run: Run, tree: Tree | null = run.finalTree): CheckReport {
  const required = new Set(run.settings.required_checks);
  const dropped = run.checks.dropped;
  const rows = checkHistories(run).flatMap(({ history, isNamed }): CheckRow | CheckRow[] => {
    const row = rowOf(history, isNamed && required.has(history.name), tree);
    const latest = history.runs.at(-1);
    if (latest && !row.required && dropped.has(latest.series))
      return { ...row, status: "dropped", reason: `${describeEnding(latest)}, and was then withdrawn` };
    // A lost record may have been a later run of it that failed.
    if (row.status === "passed" && latest && precedesLoss(run, latest)) return { ...row, ...AFTER_LOSS };
    return row.status === "missing" && !row.required ? [] : [row];
  });
  const problems = rows
    .filter((row) => counts(row) && row.status !== "passed")
    .map((row) => `${row.name} is ${row.status}: ${row.reason}`);
  if (!rows.some((row) => row.observed)) problems.push("slipway has run no check for this Run");
  else if (!rows.some(counts)) problems.push("every check that slipway ran was dropped");
  return { passes: problems.length === 0, problems, tree, rows };
}

/** A command line without what varies between two ways of writing it. */
const normalized = (command: string): string => command.replace(/["']/g, "").trim().replace(/\s+/g, " ");

/** How an agent may report a command: by itself, or as the script that a shell was given. */
const spellings = (argv: string[]): string[] =>
  [argv.join(" "), ...(argv.length === 3 && /^-\w*c$/.test(argv[1] ?? "") ? argv.slice(2) : [])].map(
    normalized,
  );

/** The name or else the command in `slipway check …`, as an agent that used it would report it. */
function unwrapSlipwayCheck(command: string): { name?: string; command: string } {
  const start = /^(?:\S*\/)?slipway check\b/.exec(command);
  if (!start) return { command };
  const dashes = command.indexOf(" -- ");
  const flags = dashes < 0 ? command : command.slice(0, dashes);
  return {
    name: / --name[ =](\S+)/.exec(flags)?.[1],
    command: dashes < 0 ? command : command.slice(dashes + 4),
  };
}

function checkHistories(run: Run): { history: CheckHistory; isNamed: boolean }[] {
  const { checks, required_checks } = run.settings;
  const named = new Map<string, CheckHistory>();
  const unnamed = new Map<number | string, CheckHistory>();
  const historyIn = <Key>(histories: Map<Key, CheckHistory>, key: Key, name: string): CheckHistory => {
    const history = histories.get(key) ?? { name, argv: null, runs: [], claims: [] };
    histories.set(key, history);
    return history;
  };

  for (const name of required_checks) historyIn(named, name, name);
  const byCommand = new Map<string, Set<CheckHistory>>();
  const setCommand = (history: CheckHistory, argv: string[]) => {
    history.argv = argv;
    for (const spelling of spellings(argv))
      byCommand.set(spelling, (byCommand.get(spelling) ?? new Set()).add(history));
  };
  for (const { name, argv } of checks) setCommand(historyIn(named, name, name), argv);
  for (const event of run.checks.runs) {
    const { name, series, argv } = event;
    const history =
      name === null ? historyIn(unnamed, series, checkLabel(event)) : historyIn(named, name, name);
    history.runs.push(event);
    setCommand(history, argv);
  }

  for (const step of run.steps.values()) {
    for (const { command, exit_code, summary } of step.outcome?.implementation?.activities ?? []) {
      const reported = unwrapSlipwayCheck(normalized(command));
      const byName = named.get(reported.name ?? reported.command);
      const about = (byName && [byName]) ??
        byCommand.get(reported.command) ?? [historyIn(unnamed, reported.command, command)];
      for (const history of about) history.claims.push({ action_id: step.id, command, exit_code, summary });
    }
  }
  return [
    ...named.values().map((history) => ({ history, isNamed: true })),
    ...unnamed.values().map((history) => ({ history, isNamed: false })),
  ];
}

function rowOf({ name, argv, runs, claims }: CheckHistory, required: boolean, tree: Tree | null): CheckRow {
  const lastRunIn = new Map(runs.map((each) => [each.action_id, each]));
  // An honest report of a failure after a success contradicts nothing, so the last claim is the one that counts.
  const lastClaimIn = new Map(claims.map((claim) => [claim.action_id, claim]));
  const contradicted = [...lastClaimIn.values()].flatMap(({ action_id, exit_code }) => {
    const seen = lastRunIn.get(action_id);
    return exit_code === 0 && seen && !succeeded(seen) ? [action_id] : [];
  });
  const [latest, reported = null] = [runs.at(-1), claims.at(-1)];
  const { status, reason } = judge(latest, reported, contradicted, tree);
  return {
    name,
    status,
    reason,
    required,
    argv,
    runs: runs.length,
    observed: latest ? observation(latest) : null,
    reported,
    contradicted_in: contradicted,
  };
}

const observation = ({ type, name, series, argv, ...seen }: CheckRan): CheckRow["observed"] => seen;

function judge(
  latest: CheckRan | undefined,
  claim: Claim | null,
  contradicted: string[],
  tree: Tree | null,
): Pick<CheckRow, "status" | "reason"> {
  if (!latest && claim)
    return { status: "reported", reason: `only the agent's word, which is exit ${claim.exit_code}` };
  if (!latest) return MISSING;
  if (latest.action_id !== null && contradicted.includes(latest.action_id))
    return { status: "contradicted", reason: `${describeEnding(latest)}, yet the agent reported exit 0` };
  return judgeRun(latest, tree);
}
