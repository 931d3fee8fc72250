// One Run at a glance.
import { unmetChecksNow } from "../../engine/unmet-checks.ts";
import { clip } from "../../protocol/text.ts";
import type { Run } from "../../run/run.ts";
import { bareBrief, handover } from "../../run/views/handover.ts";
import type { Chapter } from "../../run/views/source.ts";
import type { Context } from "../command.ts";
import { type Screen, textBlock, textLine } from "../screen.ts";
import { type Field, fieldLines, issueFields, pauseFields, sectionFields, warningFields } from "./fields.ts";
import { runNextLines, showLine } from "./next.ts";
import { stateWords } from "./words.ts";

const STEPS_SHOWN = 8;
const MAX_ON_TERMINAL = 1000;
const MAX_HANDOVER_ON_TERMINAL = 6 * 1024;

export async function describeRun(
  run: Run,
  screen: Screen,
  context: Context,
  warnings: string[] = [],
): Promise<string> {
  const { current } = run;
  const checks = await unmetChecksNow(await context.repository(), run);
  const known = handover(run, checks, screen.isTerminal ? MAX_HANDOVER_ON_TERMINAL : undefined)
    // An ended Run's summary has the rest, but not the questions that were decided.
    .filter(({ label }) => run.state !== "ended" || label === "Decided");
  const brief = (text: string) => (screen.isTerminal ? clip(text, MAX_ON_TERMINAL) : text);
  const fields: Field[] = [
    ["Goal", brief(run.goal)],
    ["Branch", run.branch],
    ...issueFields(run),
    ["Budget", `${run.budget} left; it began with ${run.initialBudget}`],
    ["Steps", trail(run)],
    ...sectionFields(known),
    [
      "Action",
      current &&
        `${current.kind} ${screen.id(current.id)}\n${current.outcome ? "" : brief(bareBrief(current))}`,
    ],
    ...pauseFields(run),
    ...warningFields(run),
    ...warnings.map((text): Field => ["Warning", text]),
  ];
  const next =
    run.state === "ended"
      ? [showLine(run, context)]
      : runNextLines(run, context, run.state === "active" ? 1 : undefined);
  return [
    `${screen.strong(`Run ${screen.id(run.id)}`)} (${textLine(run.slug)}) ${stateWords(run, screen)}`,
    ...fieldLines(screen, fields),
    ...(next.length > 0 ? ["", ...next] : []),
  ].join("\n");
}

function trail(run: Run): string {
  const steps = [...run.steps.values()];
  const shown = steps
    .slice(-STEPS_SHOWN)
    .map(
      (step) =>
        step.kind + (step.skipped ? " (skipped)" : step.voided && !step.outcome ? " (interrupted)" : ""),
    );
  return [...(steps.length > STEPS_SHOWN ? [`${steps.length - STEPS_SHOWN} earlier`] : []), ...shown].join(
    " > ",
  );
}

export function describeChapter({ run, section, markdown }: Chapter, screen: Screen): string {
  return [
    `${screen.strong(textLine(section.title))} (${section.key}) of Run ${screen.id(run.id)}, which is ${run.state}`,
    `Revision ${section.section_revision}`,
    screen.faint("This is the pinned text, for reading. It authorizes no work."),
    "",
    textBlock(markdown),
  ].join("\n");
}
