// Holds the checks that some evidence states against those that a policy requires. Pure.
import { commandWords } from "../../protocol/text.ts";
import { isSameArgv } from "../../run/decide/check.ts";

export interface RequiredCheck {
  name: string;
  /** Null if the policy gives none. Nothing satisfies it then, or the author would choose the command. */
  command: string[] | null;
}

/** `status` is on the tree that the evidence is about. */
export interface StatedCheck {
  name: string;
  command: string[] | null;
  /** From the root of the worktree; null if slipway never ran it. */
  directory: string | null;
  status: string;
}

export interface CheckVerdict extends RequiredCheck {
  ok: boolean;
  /** The rest of a sentence about the check. */
  reason: string;
}

export const judgeChecks = (required: RequiredCheck[], stated: StatedCheck[]): CheckVerdict[] =>
  required.map((check) => {
    const problem = problemWith(check, stated);
    return { ...check, ok: problem === undefined, reason: problem ?? "passed" };
  });

function problemWith({ name, command }: RequiredCheck, stated: StatedCheck[]): string | undefined {
  if (!command) return "has no command at the base";
  // There can be several, since a check without a name goes by its command.
  const namesakes = stated.filter((check) => check.name.normalize() === name && check.directory !== null);
  const [first] = namesakes;
  if (!first) return "was never run under that name";
  const same = namesakes.filter((check) => isSameArgv(check.command ?? [], command));
  if (!same[0]) return `ran another command: ${commandWords(first.command ?? [])}`;
  const inRoot = same.filter(({ directory }) => directory === "");
  if (inRoot.length === 0) return `ran in ${same[0].directory}, not in the root`;
  const unpassed = inRoot.find(({ status }) => status !== "passed");
  return unpassed && `did not pass (${unpassed.status})`;
}
