// One row for each check that a conversation pinned, judged as a Run's is. The best that one can be is `witnessed`.
import type { Conversation, Timed } from "../../conversation/conversation.ts";
import type { Tree } from "../../run/events/audit.ts";
import { judgeRun, MISSING, type Verdict } from "../../run/unresolved.ts";
import type { CheckRow } from "../checks.ts";

type Witnessed = Timed<"check_witnessed">;
type WitnessVerdict = { status: Exclude<Verdict["status"], "passed"> | "witnessed"; reason: string };

export interface WitnessedRow extends WitnessVerdict, Pick<CheckRow, "name" | "required" | "argv" | "runs"> {
  /** The latest run. */
  observed: Pick<Witnessed, "at" | "exit_code" | "duration_ms" | "tree_before" | "tree_after"> | null;
}

/** Never `passed`: the agent controls its shell, and so what a command's name means there. */
export function judgeWitnessed(
  ran: Pick<Witnessed, "exit_code" | "tree_before" | "tree_after">,
  tree: Tree | null,
): WitnessVerdict {
  if (ran.exit_code === null)
    return { status: "unknown", reason: "it shared a command line that failed with another check" };
  const { status, reason } = judgeRun({ ...ran, signal: null, cut_short: null }, tree, "today's");
  return status === "passed"
    ? { status: "witnessed", reason: `${reason} in the agent's own shell` }
    : { status, reason };
}

export function witnessedRows({ pinnedChecks, checkRuns }: Conversation, tree: Tree | null): WitnessedRow[] {
  const { checks = [], required_checks: required = [] } = pinnedChecks ?? {};
  return [...new Set([...required, ...checkRuns.map(({ name }) => name)])].map((name) => {
    const runs = checkRuns.filter((each) => each.name === name);
    const latest = runs.at(-1);
    return {
      name,
      ...(latest ? judgeWitnessed(latest, tree) : { status: "missing", reason: MISSING.reason }),
      required: required.includes(name),
      argv: checks.find((check) => check.name === name)?.argv ?? null,
      runs: runs.length,
      observed: latest ? observation(latest) : null,
    };
  });
}

const observation = ({ at, exit_code, duration_ms, tree_before, tree_after }: Witnessed) => ({
  at,
  exit_code,
  duration_ms,
  tree_before,
  tree_after,
});
