// Records one event in one repository: it looks at the worktree first, and takes the conversation's lock only to append.
import { resolve } from "node:path";
import type { HookAnswer, HookEvent } from "../../agents/hook-event.ts";
import type { Moment } from "../../changes/moment.ts";
import type { MomentResult } from "../../changes/observe.ts";
import type { ConversationEvent } from "../../conversation/events.ts";
import type { ConversationProgress } from "../../conversation/progress.ts";
import {
  appendEvents,
  beginConversation,
  type ConversationJournal,
  conversationJournal,
  deferEvents,
  hasJournal,
  peekProgress,
} from "../../engine/append-conversation.ts";
import { withStorableTexts } from "../../engine/conversation-texts.ts";
import { CONVERSATIONS } from "../../engine/conversations.ts";
import { enclosingWorktree } from "../../git/locate.ts";
import { nativeDisk } from "../../platform/native-disk.ts";
import { systemError } from "../../platform/system-error.ts";
import { checkEvents } from "../checks/witness.ts";
import { answerFor } from "./answer.ts";
import { entryFor } from "./entry.ts";
import { describeFault, noteFault } from "./faults.ts";
import { turnKeyOf, unendedCallOf } from "./ids.ts";
import type { Delivery, Visit } from "./visit.ts";

/** Another hook holds the lock for milliseconds. Anything longer is not worth the agent's time. */
const LOCK_WAIT_MS = 500;
/** Of the time that is left, a look may take this share. The rest is for the append. */
const LOOK_SHARE = 0.8;

export async function recordEvent(delivery: Delivery): Promise<HookAnswer | undefined> {
  const { agent, event, location, deadline } = delivery;
  const at = new Date().toISOString();
  const journal = conversationJournal(nativeDisk(), location.commonDir, event.conversationId);
  const progress = peekProgress(journal);
  if (delivery.isLeft && !endsSomething(event, progress)) return undefined;
  const moment = { turn: turnKeyOf(event, progress, at), subagent: event.subagent, at };
  const visit: Visit = { ...delivery, location: locationOf(delivery, progress), journal, progress, moment };

  // A session in which nothing is ever said leaves no conversation.
  if (progress.hasBegun || !["session_opened", "session_closed", "calls_settled"].includes(event.type)) {
    await beginConversation(journal, { agent: agent.name, origin: "hooks", at }, timeLeft(visit) / 2);
    await record(visit);
  }
  return delivery.isLeft ? undefined : byDeadline(deadline, answerFor(visit));
}

const timeLeft = ({ deadline }: Visit): number => deadline - Date.now();

function endsSomething(event: HookEvent, { calls, turn }: ConversationProgress): boolean {
  if (event.type === "call_ended") return unendedCallOf(calls, event.call) !== undefined;
  return event.type === "session_closed" ? turn !== null : turn?.isOpen === true;
}

/** A command that took the agent to another worktree of this repository ends where it began. */
function locationOf(
  { event, location, files }: Delivery,
  { calls }: ConversationProgress,
): Visit["location"] {
  const began = event.type === "call_ended" && !files && unendedCallOf(calls, event.call)?.worktree;
  const found = began && began !== location.root ? enclosingWorktree(began) : undefined;
  return found?.commonDir === location.commonDir ? found : location;
}

async function record(visit: Visit): Promise<void> {
  const { looks, ...entry } = await entryFor(visit);
  const events = await withStorableTexts(entry.events, visit.options.text);
  events.push(...(await checkEvents(visit, entry.events)));
  if (events.length === 0 && looks.length === 0) return;
  const observations: MomentResult[] = [];
  try {
    await byDeadline(visit.deadline, look(visit, looks, observations));
  } catch (cause) {
    const { detail } = describeFault(cause);
    events.push({
      type: "gap_noted",
      ...visit.moment,
      id: crypto.randomUUID(),
      reason: "look_missed",
      detail,
    });
  }
  events.unshift(...(await placeEvents(visit, observations.at(-1)?.seen)));

  // A look also finds what other conversations did in this worktree.
  const found = Map.groupBy(
    observations.flatMap((observation) => observation.events),
    ({ conversationId }) => conversationId,
  );
  const { id, disk, paths } = visit.journal;
  await store(visit, visit.journal, [...events, ...(found.get(id) ?? []).map(({ event }) => event)]);
  for (const [other, addressed] of found) {
    if (other === id || !CONVERSATIONS.idPattern.test(other)) continue;
    const journal = conversationJournal(disk, paths.commonDir, other);
    const theirs = addressed.map(({ event }) => event);
    if (hasJournal(journal)) await store(visit, journal, theirs);
  }
  for (const observation of observations) observation.acknowledge();
}

/** Adds to `observations` as it goes, so that a fault loses none that was made. */
async function look(visit: Visit, moments: Moment[], observations: MomentResult[]): Promise<void> {
  const { journal, location, options } = visit;
  for (const moment of moments) {
    const { observeMoment } = await import("../../changes/observe.ts");
    const timeoutMs = timeLeft(visit) * LOOK_SHARE;
    observations.push(
      await observeMoment(moment, { disk: journal.disk, location, keepsFiles: options.files, timeoutMs }),
    );
  }
}

/** Before each prompt, and whenever the agent is first heard in another worktree. */
async function placeEvents(
  { agent, event, location, progress }: Visit,
  seen: MomentResult["seen"],
): Promise<ConversationEvent[]> {
  if (event.type !== "prompt" && progress.worktree === location.root) return [];
  return [
    {
      type: "place_observed",
      worktree: location.root,
      directory: resolve(event.startDirectory ?? event.directory ?? "."),
      ...(seen ?? (await (await import("./place.ts")).branchAndPerson(location))),
      home: agent.home,
      transcript: event.transcript ?? null,
    },
  ];
}

/** Throws only if the events can neither be appended nor wait beside the journal. */
async function store(visit: Visit, journal: ConversationJournal, events: ConversationEvent[]): Promise<void> {
  if (events.length === 0) return;
  try {
    await appendEvents(journal, events, Math.min(LOCK_WAIT_MS, timeLeft(visit)));
  } catch (cause) {
    deferEvents(journal, events);
    const fault = { ...describeFault(cause), agent: visit.agent.name, isNothingLost: true };
    if (fault.reason !== CONVERSATIONS.codes.busy) noteFault(journal.paths.commonDir, fault);
  }
}

/** `work` itself goes on, until the process exits. */
function byDeadline<T>(deadline: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const late = () => reject(systemError("ETIMEDOUT", "the hook ran out of time"));
    const timer = setTimeout(late, deadline - Date.now());
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
