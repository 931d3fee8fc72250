// What an agent reads after each command: the next Action, what is new, and how to finish it.

import type { Moved } from "../../engine/short-commands.ts";
import { unmetChecksNow } from "../../engine/unmet-checks.ts";
import { SHORT_ID } from "../../protocol/fields.ts";
import { changedPaths } from "../../protocol/snapshot.ts";
import { clip, sortedSet } from "../../protocol/text.ts";
import { isActiveAnswer, type Run, type Step } from "../../run/run.ts";
import { settingsOf } from "../../run/settings.ts";
import { bareBrief, handover, unresolved } from "../../run/views/handover.ts";
import type { Context } from "../command.ts";
import type { Screen } from "../screen.ts";
import { type Field, fieldLines, issueFields, pauseFields, sectionFields, warningFields } from "./fields.ts";
import { runNextLines, shellCommand } from "./next.ts";
import { stateWords } from "./words.ts";

const MAX_CHANGED_SHOWN = 400;
const RETRY = "This command was already recorded, so nothing has changed.";

/** `everything` is for a reader who may know nothing of the Run; `news` for one who has followed it. */
export async function describeMove(
  { run, isRetry }: Moved,
  screen: Screen,
  context: Context,
  detail: "news" | "everything",
): Promise<string> {
  const step = run.state === "active" ? run.current : undefined;
  const checks = await unmetChecksNow(await context.repository(), run);
  const known: Field[] =
    detail === "everything"
      ? [["Goal", run.goal], ...issueFields(run), ...sectionFields(handover(run, checks))]
      : news(run, step);
  const fields: Field[] = [
    ...known,
    // An ended Run's summary begins with these.
    ...(detail === "news" && run.state !== "ended" ? sectionFields(unresolved(run, checks)) : []),
    ...warningFields(run),
    ...(step ? [["Do", bareBrief(step)] as Field] : []),
    ["Checks", step?.kind === "implement" ? requiredChecks(run) : undefined],
    ...pauseFields(run),
  ];
  const name = detail === "everything" ? `Run ${screen.id(run.id)} (${run.slug})` : "The Run";
  const place = step
    ? `. Step ${step.index + 1}: ${screen.strong(step.kind)}, with ${run.budget} more in the budget`
    : "";
  return [
    ...(isRetry
      ? [step && detail === "news" ? `${RETRY} To say the same of the step below, give its --action.` : RETRY]
      : []),
    `${name} ${stateWords(run, screen)}${place}.`,
    ...fieldLines(screen, fields),
    ...runNextLines(run, context, step ? 1 : undefined),
  ].join("\n");
}

function news(run: Run, step: Step | undefined): Field[] {
  if (!step) return [];
  const answer = [...run.answers.values()].at(-1);
  const isFresh = answer && isActiveAnswer(answer) && answer.step.index === step.index - 1;
  const changed = step.kind === "review" ? sortedSet(changedPaths(run.initialGit, run.currentGit)) : [];
  const { head: from } = run.initialGit.totals;
  return [
    ["Decided", isFresh ? answer.text : undefined],
    ["Changed", clip(changed.join(", "), MAX_CHANGED_SHOWN)],
    [
      "Commits",
      step.kind === "review" && from !== run.currentGit.totals.head ? `HEAD was ${from}` : undefined,
    ],
  ];
}

function requiredChecks(run: Run): string | undefined {
  const { checks, required_checks } = settingsOf(run);
  const commands = required_checks.map((name) => {
    const check = shellCommand(["slipway", "check", "--run", run.id.slice(0, SHORT_ID), "--name", name]);
    return checks.some((pinned) => pinned.name === name) ? check : `${check} -- COMMAND`;
  });
  return commands.length > 0
    ? ["These are required. Run them after your last edit:", ...commands].join("\n")
    : undefined;
}
