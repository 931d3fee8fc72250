// From what a transcript says to the events that a hook would have recorded, less those that the journal has.
import { isAbsolute, resolve } from "node:path";
import type { PastActivity } from "../../agents/past.ts";
import type { Call, Conversation, Place } from "../../conversation/conversation.ts";
import type { ConversationEvent, ConversationEventOf } from "../../conversation/events.ts";
import { madeUpTurnAt } from "../../conversation/made-up-turns.ts";
import { fromRoot } from "../../platform/files.ts";

/** Where in a conversation a line is. */
export interface LinePlace extends Omit<Place, "branch"> {
  turn: string;
  subagent: string | undefined;
}

type Of<Kind> = Extract<PastActivity, { kind: Kind }>;

const isoTime = (at: number): string => new Date(at).toISOString();

/**
 * A prompt, call or reply that the journal has is never recorded again, whatever its text there: that may have been
 * redacted, or kept out.
 */
export class Translator {
  /** The time of the latest activity, and whether a turn was open then. */
  latest: { at: string; isOpen: boolean } | undefined;
  readonly #known: Conversation | undefined;
  readonly #knownCalls: Map<string, Call>;
  /** The transcript's turns that hooks recorded under another key. */
  readonly #hooked = new Set<string>();
  #lastTurn: string | undefined;
  #events: ConversationEvent[] = [];
  /** The position of each call among `#events`. */
  readonly #calls = new Map<string, number>();
  /** The turn of the latest prompt or call. */
  #turn: string | undefined;
  #end: ConversationEventOf<"turn_ended"> | undefined;
  #place: string | undefined;

  constructor(known: Conversation | undefined) {
    this.#known = known;
    this.#knownCalls = new Map(known?.turns.flatMap(({ calls }) => [...calls]));
  }

  add(activity: PastActivity, place: LinePlace): void {
    const { turn, subagent } = place;
    const moment = { turn, subagent, at: isoTime(activity.at) };
    if (this.#isHooked(moment)) return;
    if (!this.latest || moment.at >= this.latest.at)
      this.latest = {
        at: moment.at,
        isOpen: subagent ? (this.latest?.isOpen ?? false) : activity.kind !== "end",
      };
    if (subagent === undefined && activity.kind !== "end" && activity.kind !== "result") this.#turn = turn;
    if (activity.kind === "call") this.#call(activity, moment, place);
    else if (activity.kind === "result") this.#result(activity, moment);
    // A subagent's brief and its answer are no person's prompt, and no turn's reply.
    else if (subagent !== undefined) return;
    else if (activity.kind === "end") this.#endTurn(activity, moment);
    else this.#prompt(activity, moment, place);
  }

  /** The events since the last time. */
  take(): ConversationEvent[] {
    this.#confirmEnd();
    const events = this.#events;
    // The journal's last place is where the conversation is reopened, and older turns must not change it.
    const isOlder = this.#known?.place && this.latest && this.latest.at < this.#known.updatedAt;
    if (isOlder && this.#place !== undefined)
      events.push({ type: "place_observed", ...(this.#known?.place as Place) });
    [this.#events, this.#place] = [[], undefined];
    this.#calls.clear();
    return events;
  }

  #isHooked({ turn, at }: Moment): boolean {
    const isNew = turn !== this.#lastTurn && !this.#known?.turnsByKey.has(turn);
    if (isNew && madeUpTurnAt(this.#known?.turns ?? [], at)) this.#hooked.add(turn);
    this.#lastTurn = turn;
    return this.#hooked.has(turn);
  }

  #prompt(activity: Of<"prompt" | "notification">, moment: Moment, place: LinePlace): void {
    this.#confirmEnd();
    const recorded = this.#known?.turnsByKey.get(moment.turn);
    if (activity.kind === "notification") {
      const notification = { text: null, is_notification: true, call_id: activity.callId };
      if (!recorded) this.#events.push({ type: "prompt_submitted", ...moment, ...notification });
      return;
    }
    if (recorded?.prompts.length && this.#wasHeard(moment.at)) return;
    const { turn: _, subagent: __, ...where } = place;
    const observed = { type: "place_observed", ...where, branch: activity.branch } as const;
    if (this.#place !== JSON.stringify(observed)) this.#events.push(observed);
    this.#place = JSON.stringify(observed);
    this.#events.push({ type: "prompt_submitted", ...moment, text: activity.text, is_notification: false });
  }

  #call(
    { id, tool, use, command, paths }: Of<"call">,
    moment: Moment,
    { worktree, directory }: LinePlace,
  ): void {
    if (moment.subagent === undefined && this.#end?.turn === moment.turn) this.#end = undefined;
    if (this.#knownCalls.has(id)) return;
    const inWorktree = paths
      ?.map((path) => fromRoot(worktree, resolve(directory, path)))
      .filter((path) => !path.startsWith("../") && !isAbsolute(path));
    // A later line knows more of a call, such as that a command was really a patch.
    const position = this.#calls.get(id) ?? this.#events.length;
    this.#calls.set(id, position);
    this.#events[position] = {
      type: "call_began",
      ...moment,
      call_id: id,
      tool,
      kind: use,
      command,
      paths: inWorktree,
    };
  }

  #result({ id, exitCode, durationMs, isRunning, output }: Of<"result">, moment: Moment): void {
    const { began, ended } = this.#knownCalls.get(id) ?? {};
    if (ended && (ended.exit_code !== null || exitCode === null)) return;
    const wasKeptOut = began !== undefined && began.command === undefined;
    this.#events.push({
      type: "call_ended",
      ...moment,
      call_id: id,
      exit_code: exitCode,
      duration_ms: durationMs ?? null,
      is_running: isRunning,
      output_tail: wasKeptOut ? undefined : output || undefined,
    });
  }

  #endTurn({ status, reply }: Of<"end">, moment: Moment): void {
    if (this.#end?.turn !== moment.turn) this.#confirmEnd();
    const recorded = this.#known?.turnsByKey.get(moment.turn);
    // codex's /compact is a turn in which nothing is said or done.
    if (!recorded && reply === null && this.#turn !== moment.turn) return;
    const isRecorded =
      recorded?.status === "finished" || recorded?.status === status || recorded?.reply != null;
    if (isRecorded && this.#wasHeard(moment.at)) return;
    this.#end = { type: "turn_ended", ...moment, status, reply: reply ?? this.#end?.reply ?? null };
  }

  #confirmEnd(): void {
    if (this.#end) this.#events.push(this.#end);
    this.#end = undefined;
  }

  #wasHeard(at: string): boolean {
    return this.#known !== undefined && at <= this.#known.updatedAt;
  }
}

interface Moment {
  turn: string;
  subagent: string | undefined;
  at: string;
}
