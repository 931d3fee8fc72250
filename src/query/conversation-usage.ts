// The tokens and cost of a conversation and of its turns, for every report that shows them.
import type { Conversation } from "../conversation/conversation.ts";
import { repliesByTurn } from "../conversation/usage.ts";
import { openConversations, readConversation } from "../engine/conversations.ts";
import type { RepositoryPaths } from "../git/worktrees.ts";
import { nativeDisk } from "../platform/native-disk.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { Unavailable } from "../reports/stats/report.ts";
import { type Totals, totalsWithCost } from "../reports/usage/cost.ts";
import type { LedgerPart } from "../reports/usage/groups.ts";
import { conversationLedger, replyLedger } from "../reports/usage/ledger.ts";
import { pricesFor, type UserPrices } from "../reports/usage/prices.ts";
import { addUnreadUsage } from "./gained-usage.ts";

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

/**
 * Every conversation's ledger: `whole`, and `beyondRuns` without the replies in `countedByRuns`. A reply that two
 * conversations hold, as after a fork that the agent did not mark, is in the first of them only.
 */
export async function listConversationLedgers(
  repository: RepositoryPaths,
  countedByRuns: ReadonlySet<string>,
) {
  const store = openConversations(nativeDisk(), repository.git_common_dir);
  const whole: LedgerPart[] = [];
  const beyondRuns: LedgerPart[] = [];
  const unavailable: Unavailable[] = [];
  const seen = new Set<string>();
  for (const id of store.ids()) {
    try {
      const conversation = await readConversation(store, id);
      // An agent that was opened and given no prompt has no transcript, and has used nothing.
      if (conversation.turns.length === 0 && conversation.usage.replies.size === 0) continue;
      await addUnreadUsage(conversation, repository);
      const own = [...conversation.usage.replies.values()].filter(({ replies }) => !seen.has(replies));
      for (const { replies } of own) seen.add(replies);
      const ledger = conversationLedger(conversation, own);
      const entries = ledger.entries.filter((_, index) => !countedByRuns.has(own[index]?.replies as string));
      whole.push({ ledger });
      beyondRuns.push({ ledger: { ...ledger, entries } });
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      unavailable.push({ id, code: error.code, detail: error.message });
    }
  }
  return { whole, beyondRuns, unavailable };
}
