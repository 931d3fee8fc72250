// Ledgers whose entries say whose work they were and on which branch, and the part of a ledger since some time.
import type { Conversation } from "../../conversation/conversation.ts";
import { repliesByTurn } from "../../conversation/usage.ts";
import type { LedgerPart } from "./groups.ts";
import { conversationLedger, type Ledger, type UsageEntry } from "./ledger.ts";

type Owner = Pick<UsageEntry, "person" | "branch">;

export const ownedBy = (ledger: Ledger, { person, branch }: Owner = {}): Ledger => ({
  ...ledger,
  entries: ledger.entries.map((entry) => ({ ...entry, person, branch })),
});

/** A reply has the place of its turn. What is in no turn has the conversation's person, and no branch. */
export function placedLedger(conversation: Conversation, isWanted?: (key: string) => boolean): Ledger {
  const turnOf = new Map(
    [...repliesByTurn(conversation)].flatMap(([turn, replies]) =>
      replies.map((reply) => [reply, turn] as const),
    ),
  );
  const ledger = conversationLedger(conversation, isWanted);
  // The ledger begins with one entry for each of these.
  const replies = [...conversation.usage.replies.values()].filter(
    (reply) => isWanted?.(reply.replies) ?? true,
  );
  const entries = ledger.entries.map((entry, index) => {
    const reply = replies[index];
    const place = reply && turnOf.get(reply)?.place;
    return { ...entry, person: (place ?? conversation.place)?.person, branch: place?.branch };
  });
  return { ...ledger, entries };
}

/** A part that has no entry at all stays, since nothing says when its unknown usage was. */
export function partsSince<Part extends LedgerPart>(parts: Part[], since: number | undefined): Part[] {
  if (since === undefined) return parts;
  return parts.flatMap((part) => {
    const entries = part.ledger.entries.filter(({ at }) => Date.parse(at) >= since);
    return entries.length === 0 && part.ledger.entries.length > 0
      ? []
      : { ...part, ledger: { ...part.ledger, entries } };
  });
}
