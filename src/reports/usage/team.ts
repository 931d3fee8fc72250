// The usage in shared evidence that this clone has not counted already.
import type { EvidenceRun, EvidenceTurn, EvidenceUsage } from "../../protocol/evidence.ts";
import { tokenTotal } from "../../protocol/tokens.ts";
import type { UsageEntry } from "./ledger.ts";

export type SharedWork = EvidenceTurn | EvidenceRun;

/** What this clone's own journals hold. */
export interface CountedHere {
  /** Of replies. */
  keys: ReadonlySet<string>;
  /** Of Runs and conversations. */
  ids: ReadonlySet<string>;
}

/** Each statement has all of a turn's or Run's usage so far, so of two the larger is the later. */
export const sizeOfWork = ({ usage }: SharedWork): number =>
  usage.reduce((sum, { tokens }) => sum + tokenTotal(tokens), 0);

const isTurn = (work: SharedWork): work is EvidenceTurn => "conversation_id" in work;

/**
 * `works` has each turn and Run once. A row sums several replies and cannot be split, so one of which only some are
 * counted elsewhere is left out, and is one of `overlapping`.
 */
export function teamEntries(
  works: SharedWork[],
  here: CountedHere,
): { entries: UsageEntry[]; overlapping: number } {
  const counted = new Set(here.keys);
  const entries: UsageEntry[] = [];
  let overlapping = 0;
  // Turns first, since a Run may repeat their replies and says less about them.
  for (const work of works.toSorted((a, b) => Number(isTurn(b)) - Number(isTurn(a)))) {
    for (const row of work.usage) {
      const keys = row.replies.match(/.{12}/g) ?? [];
      const repeated = keys.filter((key) => counted.has(key)).length;
      // Figures that were reported have no replies to be known by.
      if (keys.length === 0 && here.ids.has(isTurn(work) ? work.conversation_id : work.id)) continue;
      if (repeated === 0) {
        entries.push(entryOf(work, row));
        for (const key of keys) counted.add(key);
      } else if (repeated < keys.length) overlapping++;
    }
  }
  return { entries, overlapping };
}

function entryOf(work: SharedWork, { day, model, tokens, cost_usd }: EvidenceUsage): UsageEntry {
  const { started_at, person, branch } = work;
  const startOfDay = `${day}T00:00:00.000Z`;
  return {
    at: startOfDay > started_at && Number.isFinite(Date.parse(startOfDay)) ? startOfDay : started_at,
    command: "share",
    basis: "reported",
    actionId: null,
    step: null,
    agent: isTurn(work) ? work.agent : null,
    model,
    tokens,
    listCostUsd: cost_usd ?? undefined,
    person,
    branch,
  };
}
