// All that is known of the usage of one Run or conversation, before any price is put on it.

import type { ReplyUsage } from "../../conversation/events.ts";
import type { MeteredConversation } from "../../conversation/usage.ts";
import { promptSize, type Tokens } from "../../protocol/tokens.ts";
import type { StoredEntry } from "../../run/events/usage.ts";
import type { EventOf } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";

export interface UsageEntry {
  at: string;
  /** The command that recorded it. */
  command: string;
  /** `observed`: slipway read it from the agent's records. `reported`: it was told. */
  basis: "observed" | "reported";
  actionId: string | null;
  /** The kind of Action. */
  step: string | null;
  agent: string | null;
  model: string;
  tokens: Tokens;
  largestPrompt?: number;
  listCostUsd?: number;
}

/** Why a conversation's usage could not be read, unless it has been read since; or that a repair lost records. */
export interface UsageGap {
  reason: EventOf<"usage_unobserved">["reason"] | "records_lost";
  agent: string | null;
  conversation_id: string | null;
}

export interface Ledger {
  entries: UsageEntry[];
  /** Actions that were worked on and are over, and have no entry. */
  actionsWithoutUsage: number;
  unreadableLines: number;
  gaps: UsageGap[];
}

const RECORDS_LOST: UsageGap = { reason: "records_lost", agent: null, conversation_id: null };

export function ledgerOf(run: Run): Ledger {
  const entries: UsageEntry[] = [];
  const unreadable = new Map<string, number>();
  const gaps = new Map<string | null, UsageGap>();
  const enter = (stored: StoredEntry, origin: Pick<UsageEntry, "command" | "basis" | "agent">) =>
    entries.push({
      at: stored.at,
      ...origin,
      actionId: stored.action_id,
      step: run.steps.get(stored.action_id)?.kind ?? null,
      model: stored.model,
      tokens: stored.tokens,
      largestPrompt: stored.largest_prompt,
      listCostUsd: stored.list_cost_usd,
    });

  for (const event of run.usage) {
    if (event.type === "usage_observed") {
      const { command, conversation } = event;
      for (const each of event.entries)
        enter(each, { command, basis: "observed", agent: conversation.agent });
      for (const { path, unreadable_lines } of event.cursors) unreadable.set(path, unreadable_lines);
      gaps.delete(conversation.id);
      gaps.delete(null);
    } else if (event.type === "usage_reported") {
      enter(event.entry, { command: "usage record", basis: "reported", agent: event.agent });
      gaps.delete(null);
    } else if (event.type === "usage_unobserved") {
      const { agent = null, id = null } = event.conversation ?? {};
      gaps.set(id, { reason: event.reason, agent, conversation_id: id });
    }
  }

  const counted = new Set(entries.map((entry) => entry.actionId));
  let actionsWithoutUsage = 0;
  for (const step of run.steps.values())
    if ((step.outcome || step.voided) && !counted.has(step.id)) actionsWithoutUsage++;
  return {
    entries,
    actionsWithoutUsage,
    unreadableLines: unreadable.values().reduce((sum, lines) => sum + lines, 0),
    gaps: [...gaps.values(), ...(run.hasLostRecords ? [RECORDS_LOST] : [])],
  };
}

export const replyLedger = (agent: string, replies: Iterable<ReplyUsage>): Ledger => ({
  entries: Array.from(replies, ({ at, model, tokens, list_cost_usd }) => ({
    at,
    command: "record",
    basis: "observed",
    actionId: null,
    step: null,
    agent,
    model,
    tokens,
    largestPrompt: promptSize(tokens),
    listCostUsd: list_cost_usd,
  })),
  actionsWithoutUsage: 0,
  unreadableLines: 0,
  gaps: [],
});

/** `replies` may leave out those that something else has counted. */
export function conversationLedger(
  { id, agent, usage }: MeteredConversation,
  replies: Iterable<ReplyUsage> = usage.replies.values(),
): Ledger {
  const isUnread = usage.progress.cursors.length === 0;
  return {
    ...replyLedger(agent, replies),
    unreadableLines: usage.unreadableLines.values().reduce((sum, lines) => sum + lines, 0),
    gaps: isUnread ? [{ reason: "transcript_missing", agent, conversation_id: id }] : [],
  };
}
