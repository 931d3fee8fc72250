// The tokens and cost of a conversation and of its turns, for every report that shows them.

import type { Conversation } from "../conversation/conversation.ts";
import { addUsage } from "../conversation/usage.ts";
import { openConversations, readConversation } from "../engine/conversations.ts";
import type { Repository } from "../engine/repository.ts";
import type { RepositoryPaths } from "../git/worktrees.ts";
import { nativeDisk } from "../platform/native-disk.ts";
import { SlipwayError } from "../protocol/errors.ts";
import type { Unavailable } from "../reports/stats/report.ts";
import type { LedgerPart } from "../reports/usage/groups.ts";
import { conversationLedger, type Ledger } from "../reports/usage/ledger.ts";
import { placedLedger } from "../reports/usage/places.ts";
import type { Run } from "../run/run.ts";
import { gainedUsage } from "./gained-usage.ts";
import type { ConversationTally } from "./index/entries.ts";
import { unavailableJournals } from "./index/lookups.ts";
import { withIndex } from "./index/open.ts";
import { hasConversations } from "./subject.ts";

/** The whole conversation, if its transcripts have gained something that the index lacks. */
async function grownSince(
  { id, agent, transcript, progress }: ConversationTally,
  repository: RepositoryPaths,
) {
  const source = { agent, id, transcripts: transcript ? [transcript] : [], repository };
  const events = await gainedUsage(source, progress, Number.POSITIVE_INFINITY);
  if (events.length === 0) return undefined;
  const conversation = await readWhole(repository, id);
  for (const event of events) addUsage(conversation.usage, event);
  return conversation;
}

const readWhole = ({ git_common_dir }: RepositoryPaths, id: string): Promise<Conversation> =>
  readConversation(openConversations(nativeDisk(), git_common_dir), id);

/** A conversation's ledger, with what no hook has read yet. */
export async function tallyToday(repository: RepositoryPaths, tally: ConversationTally): Promise<Ledger> {
  try {
    const grown = await grownSince(tally, repository);
    return grown ? conversationLedger(grown) : tally.ledger;
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    // Its journal was readable a moment ago.
    const gap = { reason: "replies_unread", agent: tally.agent, conversation_id: tally.id } as const;
    return { ...tally.ledger, gaps: [...tally.ledger.gaps, gap] };
  }
}

/**
 * Every conversation's ledger: `whole`, and `beyondRuns` without the replies in `countedByRuns`. A reply that two
 * conversations hold, as after a fork that the agent did not mark, is in the first of them only. The index answers
 * for each conversation that shares no reply and has not grown, unless `byReply` asks for the time and place of each.
 */
export async function listConversationLedgers(
  repository: Repository,
  countedByRuns: ReadonlySet<string>,
  byReply: boolean,
) {
  const { workspace } = repository;
  const whole: LedgerPart[] = [];
  const beyondRuns: LedgerPart[] = [];
  const { tallies, unavailable } = await indexedTallies(repository);
  const seen = new Set<string>();
  for (const tally of tallies) {
    if (tally.isEmpty) continue;
    try {
      const grown = await grownSince(tally, workspace);
      const keys = grown ? [...grown.usage.replies.keys()] : tally.keys.split(" ").filter(Boolean);
      if (grown || byReply || keys.some((key) => seen.has(key) || countedByRuns.has(key))) {
        const conversation = grown ?? (await readWhole(workspace, tally.id));
        const without = (...counted: ReadonlySet<string>[]) => ({
          ledger: placedLedger(conversation, (key) => !counted.some((some) => some.has(key))),
        });
        whole.push(without(seen));
        beyondRuns.push(without(seen, countedByRuns));
      } else for (const parts of [whole, beyondRuns]) parts.push({ ledger: tally.ledger });
      for (const key of keys) seen.add(key);
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
      unavailable.push({ id: tally.id, code: error.code, detail: error.message });
    }
  }
  return { whole, beyondRuns, unavailable, keys: seen, ids: tallies.map(({ id }) => id) };
}

/** A Run names nobody, so it goes by the first of its conversations that was recorded here. */
export async function personOfRun({ workspace }: Repository, run: Run): Promise<string | null> {
  for (const { id } of run.conversations.values()) {
    try {
      const person = (await readWhole(workspace, id)).place?.person;
      if (person) return person;
    } catch (error) {
      if (!(error instanceof SlipwayError)) throw error;
    }
  }
  return null;
}

async function indexedTallies(
  repository: Repository,
): Promise<{ tallies: ConversationTally[]; unavailable: Unavailable[] }> {
  if (!hasConversations(repository)) return { tallies: [], unavailable: [] };
  return withIndex(repository, (index) => ({
    tallies: index
      .all<{ usage: string }>(
        "SELECT usage FROM journals JOIN usage ON key = owner WHERE kind = 'conversation' ORDER BY id",
      )
      .map(({ usage }) => JSON.parse(usage)),
    unavailable: unavailableJournals(index).flatMap(({ kind, ...problem }) =>
      kind === "conversation" ? problem : [],
    ),
  }));
}
