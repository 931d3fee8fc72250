// What a repair keeps, and the record that says so. Pure.

import { materialReplacements, type RemovedText } from "../protocol/removals.ts";
import { inBatches, redactionEvents } from "../run/decide/redact.ts";
import { decideStop } from "../run/decide/stop.ts";
import type { EventOf, RunEvent } from "../run/events.ts";
import type { Run } from "../run/run.ts";
import { type StoredRecord, type TextPlace, textsOf } from "../store/record.ts";
import { addressOf, type TextAddress } from "./journal-redaction.ts";

/** Names each text that `kept` lacks and does not account for. `amendments` may be from records that are lost. */
export function accountForTexts(
  kept: StoredRecord<RunEvent>[],
  amendments: RunEvent[],
): { events: RunEvent[]; lost: TextAddress[] } {
  const keptEvents = kept.flatMap(({ events }) => events);
  const named = new Set(
    keptEvents
      .flatMap((event) => ("removed_texts" in event ? event.removed_texts : []))
      .map((each) => each.commitment),
  );
  const redactions = amendments.filter(
    (event): event is EventOf<"texts_redacted"> => event.type === "texts_redacted",
  );
  const redacted = new Map(
    redactions.flatMap((event) => event.removed_texts).map((each) => [each.commitment, each]),
  );

  const carried: RemovedText[] = [];
  const lost: [StoredRecord<RunEvent>, TextPlace][] = [];
  for (const record of kept.filter(({ missing }) => missing.length > 0)) {
    for (const place of textsOf(record).filter((each) => each.isRemoved && !named.has(each.commitment))) {
      const redaction = redacted.get(place.commitment);
      if (redaction) carried.push(redaction);
      else lost.push([record, place]);
    }
  }
  const replaced = materialReplacements(keptEvents);
  const materials = [...materialReplacements(redactions)]
    .filter(([original, cleaned]) => replaced.get(original) !== cleaned)
    .map(([material_sha256, cleaned_sha256]) => ({ material_sha256, cleaned_sha256 }));

  const commitments = lost.map(([, { commitment }]) => ({ commitment }));
  return {
    events: [
      ...redactionEvents(carried, materials, []),
      ...inBatches(commitments).map((removed_texts): RunEvent => ({ type: "texts_lost", removed_texts })),
    ],
    lost: lost.map(([record, place]) => addressOf(record, place)),
  };
}

/** What the agent was doing may rest on records that are lost, so it must start again from a resume. */
export const stopAfterRepair = (run: Run): RunEvent[] => (run.state === "ended" ? [] : decideStop(run));
