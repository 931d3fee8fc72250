// Applies the facts about a Run's Issue.
import type { Source } from "../protocol/source/catalog.ts";
import type { EventOf } from "./events.ts";
import { choiceResult, isActiveAnswer, known, type Run } from "./run.ts";

export function pin(run: Run, source: Source): void {
  run.source = source;
  for (const section of source.catalog.sections)
    run.acceptedSections.set(section.provenance.comment_node_id, section);
}

export function offerCandidate(run: Run, event: EventOf<"candidate_offered">, at: string): void {
  const { candidate_id, locator, catalog, fault } = event;
  run.candidate = { id: candidate_id, createdAt: at, locator, catalog, fault };
  run.lastResume = { operation: "source_candidate_created", budget_applied: false, candidate_id };
  run.observations.push(catalog ? "source_amendment_candidate" : "source_candidate_invalid");
}

export function resolveCandidate(run: Run, event: EventOf<"candidate_resolved">, at: string): void {
  const { candidate_id, choice, resulting_action_id, source_revision } = event;
  const candidate = known(run.candidate, "a source candidate");
  const pinned = known(run.source, "a source").catalog;
  const catalog = choice === "adopt" ? known(candidate.catalog, "a valid candidate") : pinned;
  if (catalog.requirements_revision !== pinned.requirements_revision) {
    const superseded = { by: `requirements:${catalog.requirements_revision}`, before: run.steps.size };
    for (const each of run.answers.values()) if (isActiveAnswer(each)) each.superseded = superseded;
  }
  pin(run, { locator: candidate.locator, catalog: { ...catalog, source_revision } });
  run.candidate = undefined;
  run.choices.set(candidate_id, { candidate_id, choice, resulting_action_id, at });
  run.lastResume = choiceResult(event);
  run.observations.push(run.lastResume.operation);
}
