// What a check that slipway ran says about a tree.
import type { CheckRan } from "./decide/check.ts";
import type { Tree } from "./events/audit.ts";
import { evidenceOf, type Run } from "./run.ts";

export interface Verdict {
  status: "passed" | "failed" | "stale" | "unknown" | "missing";
  /** The status in words, with its cause. */
  reason: string;
}

export const MISSING: Verdict = { status: "missing", reason: "required, and never run" };

export const AFTER_LOSS: Verdict = {
  status: "unknown",
  reason: "exited 0, but a repair lost later records; run it again",
};

/** The tree that an ended Run ended with. */
export const finalTree = (run: Run): Tree | null =>
  evidenceOf(run, "final_tree_observed").at(-1)?.event.tree ?? null;

export const succeeded = ({ exit_code, cut_short }: Pick<CheckRan, "exit_code" | "cut_short">): boolean =>
  exit_code === 0 && cut_short === null;

export const isSameTree = (a: Tree, b: Tree): boolean => a.id === b.id && a.nested === b.nested;

/** What one run of a check says about `tree`. */
export function judgeRun(ran: CheckRan, tree: Tree | null): Verdict {
  const { tree_before: before, tree_after: after } = ran;
  const ending = endingWords(ran);
  if (!before || !after) return { status: "unknown", reason: `${ending}, but its tree could not be read` };
  if (!isSameTree(before, after))
    return { status: "stale", reason: `${ending}, but the tree changed while it ran` };
  if (!tree) return { status: "unknown", reason: `${ending}, but the Run's tree could not be read` };
  if (!isSameTree(after, tree)) return { status: "stale", reason: `${ending}, but on another tree` };
  return { status: succeeded(ran) ? "passed" : "failed", reason: ending };
}

/** Such as `exited 1`. */
export function endingWords({
  exit_code,
  signal,
  cut_short,
}: Pick<CheckRan, "exit_code" | "signal" | "cut_short">): string {
  if (cut_short) return cut_short === "timeout" ? "timed out" : "was interrupted";
  return exit_code === null ? `was killed by ${signal}` : `exited ${exit_code}`;
}
