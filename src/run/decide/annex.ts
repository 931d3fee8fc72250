// The lists at the end of a brief, for a host that reads nothing but the Action. They are stored with it.
import { MAX_BRIEF } from "../../protocol/limits.ts";
import type { Finding } from "../../protocol/outcome.ts";
import { byteSize } from "../../protocol/text.ts";
import { ISSUED_WITH } from "../briefs.ts";
import type { EventOf, RunEvent } from "../events.ts";
import type { Run } from "../run.ts";
import { outcomesOf, type UnmetCheck } from "../unresolved.ts";
import { briefOf, type IssuedStep, spareRoom } from "../views/action.ts";
import {
  checksSection,
  describeFinding,
  findingsSection,
  findingTitle,
  remarkSections,
} from "../views/handover.ts";
import { fitSectionsUncut, sectionsText } from "../views/sections.ts";

const MAX_ANNEX = 4096;
/** It takes this much even from a suggestion that fills the brief. */
const MIN_ANNEX = 1024;
const MAX_DETAIL = 512;

type Issued = EventOf<"action_issued">;

/** An Implement and a Clarify keep the very brief that their host suggested. */
const takesAnnex = (event: RunEvent): event is Issued =>
  event.type === "action_issued" && event.kind !== "implement" && event.kind !== "clarify";

/** `events`, with what is unresolved in the brief that they issue. An Outcome among them is not yet in `run`. */
export function withAnnex(run: Run, events: RunEvent[], checks: UnmetCheck[] = []): RunEvent[] {
  const submitted = events.flatMap((event) => (event.type === "outcome_submitted" ? event.outcome : []));
  const outcomes = [...outcomesOf(run), ...submitted];
  const startsAfresh = events.some(({ type }) => type === "run_resumed" || type === "run_forked");
  const sections = [
    checksSection(checks),
    findingsSection(outcomes, describeBriefly),
    ...(startsAfresh ? remarkSections(run) : []),
  ];
  if (sections.every(({ items }) => items.length === 0)) return events;

  return events.map((event) => {
    if (!takesAnnex(event)) return event;
    const { action_id: id, kind, instruction, task_from: from } = event;
    const suggestion = outcomes.find(({ action_id }) => action_id === from)?.suggested_actions[0];
    const task = suggestion && from ? { ...suggestion, from } : undefined;
    const step = { id, kind, instruction, task, source: run.source, remainingBudget: run.budget };
    const room = roomFor(run, step);
    const annex = `${ISSUED_WITH}\n${sectionsText(fitSectionsUncut(sections, room - byteSize(ISSUED_WITH) - 3))}`;
    if (byteSize(annex) > room) return event;
    return { ...event, instruction: instruction ? `${instruction}\n\n${annex}` : annex };
  });
}

const describeBriefly = (finding: Finding): string =>
  byteSize(finding.detail) > MAX_DETAIL ? findingTitle(finding) : describeFinding(finding);

function roomFor(run: Run, step: IssuedStep): number {
  const inBrief = Math.max(MAX_BRIEF - byteSize(briefOf(step)), MIN_ANNEX);
  // Beside the longest goals little is left of an Action, and escaping can double a text.
  return Math.min(MAX_ANNEX, inBrief, Math.floor(spareRoom(run, step) / 2) - 16);
}
