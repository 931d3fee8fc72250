// The full report on one conversation, or on one of its turns.
import type { Conversation, Turn } from "../conversation/conversation.ts";
import { repliesByTurn } from "../conversation/usage.ts";
import type { Repository } from "../engine/repository.ts";
import {
  type ConversationBody,
  type ConversationReport,
  gapReport,
  turnReport,
} from "../reports/conversation/report.ts";
import { summariseConversation } from "../reports/conversation/summary.ts";
import { costReport, totalsWithCost } from "../reports/usage/cost.ts";
import { conversationLedger, replyLedger } from "../reports/usage/ledger.ts";
import { pricesFor, type UserPrices } from "../reports/usage/prices.ts";
import { activityOf } from "./activity.ts";
import { conversationChecks } from "./conversation-checks.ts";
import { addUnreadUsage } from "./gained-usage.ts";
import { linkedTo } from "./index/lookups.ts";
import { withIndex } from "./index/open.ts";
import { inspectConversation } from "./inspect-conversation.ts";
import { reopeningOf } from "./reopen.ts";
import { requireTurn, type Subject } from "./subject.ts";

/** Damage is returned, not thrown. */
export async function reportOnConversation(
  repository: Repository,
  subject: Exclude<Subject, { kind: "run" }>,
  userPrices?: UserPrices,
): Promise<ConversationReport> {
  const [id, turnId] = [subject.conversationId, subject.kind === "turn" ? subject.id : null];
  const { conversation, integrity, skippedEvents } = await inspectConversation(repository, id);
  const summary = conversation && summariseConversation(conversation);
  const body =
    conversation &&
    integrity.status === "intact" &&
    (await readBody(repository, conversation, turnId, userPrices));
  return {
    id,
    turnId,
    integrity,
    header: summary && {
      ...summary,
      activity: await activityOf(summary, conversation?.place?.transcript, Date.parse(repository.now())),
    },
    body: body ? { ...body, skipped_events: skippedEvents } : undefined,
  };
}

async function readBody(
  repository: Repository,
  conversation: Conversation,
  turnId: string | null,
  userPrices: UserPrices | undefined,
): Promise<Omit<ConversationBody, "skipped_events">> {
  const only = turnId === null ? undefined : requireTurn(conversation, turnId);
  await addUnreadUsage(conversation, repository.workspace);
  const replies = repliesByTurn(conversation);
  const ledgerOfTurn = (turn: Turn) => replyLedger(conversation.agent, replies.get(turn) ?? []);
  const ledger = only ? ledgerOfTurn(only) : conversationLedger(conversation);
  const prices = await pricesFor(ledger.entries, userPrices);
  return {
    reopen: await reopeningOf(conversation, repository.workspace.worktree_root),
    runs: await withIndex(repository, (index) => linkedTo(index, "conversation", conversation.id)),
    turns: (only ? [only] : conversation.turns).map((turn) =>
      turnReport(conversation, turn, totalsWithCost(ledgerOfTurn(turn), prices)),
    ),
    checks: await conversationChecks(conversation, repository.workspace.git_common_dir),
    gaps: (only ?? conversation).gaps.map(gapReport),
    ...totalsWithCost(ledger, prices),
    cost: costReport(ledger, prices),
  };
}
