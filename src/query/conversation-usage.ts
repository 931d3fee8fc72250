// The tokens and cost of a conversation and of its turns, for every report that shows them.
import type { Conversation } from "../conversation/conversation.ts";
import { repliesByTurn } from "../conversation/usage.ts";
import { addUnreadUsage } from "../engine/usage/gained.ts";
import type { RepositoryPaths } from "../git/worktrees.ts";
import { type Totals, totalsWithCost } from "../reports/usage/cost.ts";
import { conversationLedger, replyLedger } from "../reports/usage/ledger.ts";
import { pricesFor, type UserPrices } from "../reports/usage/prices.ts";

export interface ConversationTotals extends Totals {
  /** For every turn, by its ID. Replies from before recording began are in no turn. */
  turns: Map<string, Totals>;
}

/** It first adds to `conversation` what its transcripts have gained since the last hook. */
export async function conversationTotals(
  conversation: Conversation,
  repository: RepositoryPaths,
  userPrices?: UserPrices,
): Promise<ConversationTotals> {
  await addUnreadUsage(conversation, repository);
  const ledger = conversationLedger(conversation);
  const prices = await pricesFor(ledger.entries, userPrices);
  const replies = repliesByTurn(conversation);
  const turns = conversation.turns.map(
    (turn) =>
      [turn.id, totalsWithCost(replyLedger(conversation.agent, replies.get(turn) ?? []), prices)] as const,
  );
  return { ...totalsWithCost(ledger, prices), turns: new Map(turns) };
}
