// The flags with which `run` and `drive` start a Run.

import type { Repository } from "../../engine/repository.ts";
import { chooseSettings } from "../../engine/settings.ts";
import type { StartRequest } from "../../engine/start.ts";
import { usageError } from "../../protocol/errors.ts";
import { DEFAULT_BUDGET } from "../../protocol/limits.ts";
import { type Recovery, startAgain } from "../../protocol/next.ts";
import { isBlank } from "../../protocol/text.ts";
import { isSlug } from "../../run/slug.ts";
import { Redactor } from "../../secrets/redactor.ts";
import type { Context, Values } from "../command.ts";
import { checkBudget, checkNameFlag, integerFlag } from "./flags.ts";
import { readText } from "./text.ts";

export const START_FLAGS = {
  "goal-file": {
    type: "string",
    valueHint: "FILE",
    description: "Read the goal from a file",
    completes: "path",
  },
  "goal-stdin": { type: "boolean", description: "Read the goal from standard input" },
  issue: {
    type: "string",
    valueHint: "NUMBER|URL",
    description: "Work on this GitHub Issue, fetched through gh",
  },
  "source-file": {
    type: "string",
    valueHint: "FILE",
    description: "Pin the GitHub Issue in this envelope as the requirements",
    completes: "path",
  },
  slug: {
    type: "string",
    valueHint: "NAME",
    description: "A name for the Run, instead of one made from its goal",
  },
  budget: {
    type: "string",
    valueHint: "N",
    description: `How many Actions it may take before it pauses (${DEFAULT_BUDGET} unless given)`,
  },
  "no-review": { type: "boolean", description: "Leave out the Review of a changed tree" },
  require: {
    type: "string",
    multiple: true,
    valueHint: "NAME",
    description: "A check that the Run has to pass; repeatable",
  },
  "track-usage": { type: "boolean", description: "Record the token counts of the agent that calls slipway" },
  checkpoint: { type: "boolean", description: "Save uncommitted work as Git objects at each step" },
} as const;

export type StartArgs = Values<typeof START_FLAGS> & { goal: string | undefined };

/** Checks the arguments in the protocol's order, and reads or fetches what they name. Writes nothing. */
export async function startRequest(args: StartArgs, context: Context): Promise<[Repository, StartRequest]> {
  const budget = integerFlag("--budget", args.budget) ?? DEFAULT_BUDGET;
  const goal = readText("goal", { text: args.goal, file: args["goal-file"], stdin: args["goal-stdin"] });
  const { slug, issue, "source-file": sourceFile } = args;
  if (goal === undefined ? issue === undefined : isBlank(goal))
    throw usageError("goal_required", "Give a goal: as an argument, with --goal-file or with --goal-stdin.");
  checkBudget(budget);
  if (sourceFile === "") throw usageError("source_file_required", "--source-file is empty.");
  if (sourceFile !== undefined && issue !== undefined)
    throw usageError("source_mode_conflict", "Give only one of --issue and --source-file.");
  if (slug !== undefined) await checkSlug(slug);

  const require = args.require.map((name) => checkNameFlag("--require", name));

  const repository = await context.repository();
  const root = repository.workspace.worktree_root;
  const settings = await chooseSettings(root, {
    require,
    trackUsage: args["track-usage"],
    checkpoint: args.checkpoint,
  });
  const request: StartRequest = { goal: goal ?? "", slug, budget, review: !args["no-review"], settings };
  if (sourceFile !== undefined)
    request.source = await readChange(sourceFile, startAgain({ ...request, withSource: true }));
  if (issue === undefined) return [repository, request];
  const { startFromIssue } = await import("./issue.ts");
  return [repository, { ...request, ...(await startFromIssue(root, issue, goal)) }];
}

export async function checkSlug(slug: string): Promise<void> {
  if (!isSlug(slug))
    throw usageError(
      "invalid_slug",
      "A slug is up to 64 letters, digits, dots, dashes and underscores, and starts with a letter or digit.",
    );
  if ((await new Redactor().redact(slug)) !== slug)
    throw usageError("invalid_slug", "The slug looks like a credential.");
}

async function readChange(path: string, retry: Recovery): Promise<StartRequest["source"]> {
  const refuse = (message: string) => usageError("invalid_source", message, retry);
  const source = await (await import("./source.ts")).readSourceFile(path, refuse);
  if (source.fault)
    throw refuse(`The Issue is not a valid Change (${source.fault.code}): ${source.fault.message}`);
  return source;
}
