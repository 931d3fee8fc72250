// Copies token counts into a journal. Each reply goes to the first Run that reads it, and to no other.
import { callerIdOf, type Environment, homeOf } from "../../agents/agent.ts";
import { agentsWith } from "../../agents/registry.ts";
import { isConversationId } from "../../agents/transcripts.ts";
import { hasCode } from "../../platform/system-error.ts";
import { SlipwayError } from "../../protocol/errors.ts";
import type { StoredEntry, TrackedConversation } from "../../run/events/usage.ts";
import type { EventOf, RunEvent } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";
import { type Bill, withBill } from "../../run/tally.ts";
import {
  CountedReplies,
  conversationsOf,
  distinct,
  isSameConversation,
  usageObserved,
} from "../../run/usage.ts";
import { runBusy } from "../../store/failures.ts";
import { awaitsTakeOver } from "../arrival.ts";
import { peekRun, requireLocal } from "../load.ts";
import { mutate } from "../mutate.ts";
import { isBusy, type Repository, retryWhileBusy } from "../repository.ts";
import type { History } from "../scan-history.ts";
import { collect } from "./collect.ts";

export interface UsageRequest {
  /** The slipway command that asks. */
  command: string;
  /** To be read besides those that the Run already knows. */
  conversations?: TrackedConversation[];
  /** For the call that the first of `conversations` has just finished. */
  billed?: Bill;
}

export interface RecordedUsage {
  run: Run;
  added: StoredEntry[];
}

/** The conversations in which an agent ran this process: more than one if one agent ran another. */
export const callingConversations = (env: Environment): TrackedConversation[] =>
  agentsWith("transcripts").flatMap((agent) => {
    const id = callerIdOf(agent, env);
    return id !== undefined && isConversationId(id)
      ? { agent: agent.name, id, home: homeOf(agent, env) }
      : [];
  });

/** A mutation of its own, which can be repeated at will. A transcript that is not there is noted, not an error. */
export async function recordUsage(
  repository: Repository,
  runId: string,
  request: UsageRequest,
): Promise<RecordedUsage> {
  const added: StoredEntry[] = [];
  const withoutWaiting = { ...repository, lockWait: undefined };
  for (let pending = request; ; pending = { ...request, billed: undefined }) {
    const batch = await retryWhileBusy(repository, runId, () => recordBatch(withoutWaiting, runId, pending));
    for (const event of batch.events) if (event.type === "usage_observed") added.push(...event.entries);
    if (!batch.hasMore) return { run: batch.run, added };
  }
}

export const runEndIn = (records: History["records"]): string | undefined =>
  records.find(({ events }) => events.some(({ type }) => type === "run_ended"))?.at;

/** Records as much as one journal record holds. */
async function recordBatch(repository: Repository, runId: string, request: UsageRequest) {
  // A busy Run is waited for here, before the lock across Runs would make every other Run wait too.
  await repository.store.hold(runId, "exclusive", () => {});
  using _ = await repository.store.lockAll().catch((error) => {
    throw hasCode(error, "EBUSY") ? runBusy(runId, true) : error;
  });
  let found: Found = { events: [], hasMore: false };
  const decide = async (run: Run, records: History["records"]) => {
    // A fetched journal can name any directory as the place of its transcripts.
    if (awaitsTakeOver(repository, run)) requireLocal(repository, run);
    found = await findNewUsage(run, await rivalsOf(repository, run), runEndIn(records), request);
    return { events: found.events };
  };
  const run = await mutate(repository, runId, decide, { foreign: true });
  return { run, ...found };
}

/**
 * The Runs that could have counted a reply made since `run` began. A damaged one counts for nothing.
 * A busy one is not waited for: it cannot count a reply while we hold the lock across Runs.
 */
export async function rivalsOf(repository: Repository, run: Run): Promise<Run[]> {
  const others = repository.store.ids().filter((id) => id !== run.id);
  const loads = repository.store.writtenSince(others, Date.parse(run.createdAt)).map((id) =>
    peekRun(repository, id).catch((error) => {
      if (!(error instanceof SlipwayError) || isBusy(error)) throw error;
      return [];
    }),
  );
  return (await Promise.all(loads)).flat();
}

interface Found {
  events: RunEvent[];
  hasMore: boolean;
}

export async function findNewUsage(
  run: Run,
  rivals: Run[],
  ended: string | undefined,
  { command, conversations: named = [], billed }: UsageRequest,
): Promise<Found> {
  const conversations = distinct([...named, ...conversationsOf(run)]);
  if (conversations.length === 0)
    return { events: noteOnce(run, { reason: "no_conversation" }), hasMore: false };

  const endedAt = ended === undefined ? undefined : Date.parse(ended);
  const counted = new CountedReplies([run, ...rivals]);
  const events: RunEvent[] = [];
  for (const conversation of conversations) {
    const succeededAt = successorStart(rivals, conversation, endedAt);
    const found = await collect(conversation, { run, counted, endedAt, succeededAt });
    if (found.problem) {
      events.push(...noteOnce(run, { conversation, reason: found.problem }));
      continue;
    }
    const call = { at: run.updatedAt, action_id: run.latest?.id as string };
    const isBilled =
      billed &&
      !found.isCutShort &&
      isSameConversation(conversation, named[0]) &&
      !isCallPartlyCounted(run, rivals, conversation);
    const entries = isBilled ? withBill(found.entries, billed, call) : found.entries;
    if (found.cursors.length > 0)
      events.push({ type: "usage_observed", command, conversation, entries, cursors: found.cursors });
    if (found.isCutShort) return { events, hasMore: true };
  }
  return { events, hasMore: false };
}

/** Another command, such as `usage sync`, read some of the latest call's replies. Its bill would repeat them. */
function isCallPartlyCounted(run: Run, rivals: Run[], { id }: TrackedConversation): boolean {
  const calledAt = Date.parse(run.lastAttemptAt ?? run.createdAt);
  return [run, ...rivals]
    .flatMap(usageObserved)
    .some(
      (event) => event.conversation.id === id && event.entries.some(({ at }) => Date.parse(at) > calledAt),
    );
}

function successorStart(
  rivals: Run[],
  { id }: TrackedConversation,
  endedAt = Number.POSITIVE_INFINITY,
): number {
  return rivals
    .filter((rival) => conversationsOf(rival).some((each) => each.id === id))
    .map((rival) => Date.parse(rival.createdAt))
    .filter((start) => start >= endedAt)
    .reduce((first, start) => Math.min(first, start), Number.POSITIVE_INFINITY);
}

/** Nothing if the journal says so already, or if the conversation was read before: agents delete old ones. */
function noteOnce(run: Run, gap: Omit<EventOf<"usage_unobserved">, "type">): RunEvent[] {
  const wasNoted = run.usage.some(
    (event) =>
      event.type === "usage_unobserved" &&
      event.reason === gap.reason &&
      isSameConversation(event.conversation, gap.conversation),
  );
  const wasRead = usageObserved(run).some((event) => event.conversation.id === gap.conversation?.id);
  return wasNoted || wasRead ? [] : [{ type: "usage_unobserved", ...gap }];
}
