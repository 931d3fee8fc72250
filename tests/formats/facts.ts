import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { statusView } from "../../src/run/views/status.ts";

/** What a journal says, leaving out the sentences that slipway derives and may reword. */
export function factsOf(journal) {
  const { history, damage } = historyFromBytes(journal);
  if (damage) throw new Error(damage.message);
  const { goal, state, pause_reason, remaining_budget, answers, actions, pinned_source } = statusView(
    history.run,
  );
  const steps = [...actions].map(({ action: { action_id, kind }, ...fate }) => ({
    action_id,
    kind,
    ...fate,
  }));
  const events = history.records.flatMap((record) => record.events.map(({ type }) => type));
  const facts = { goal, state, pause_reason, remaining_budget, answers, steps, events };
  return JSON.parse(JSON.stringify({ ...facts, requirements: pinned_source?.requirements_revision }));
}
