// The rules of whose a change is, given the calls that were open since the last look. No I/O.
import type { ByteString } from "../git/file-names.ts";
import type { Actor, Attribution, OpenCall, Owner } from "./state.ts";

/** After this long, a call whose end was never heard no longer makes changes ambiguous. */
const CALL_LIMIT_MS = 30 * 60_000;
const BACKGROUND_LIMIT_MS = 4 * 60 * 60_000;
/** Allows for the time that the agent takes to start the hook, and for the file system's coarser clock. */
const START_MARGIN_MS = 250;

/** These leave content in the worktree that is in no commit, and yet was not written by whoever ran them. */
const MERGING_COMMAND =
  /\bgit\s[^\n;&|]{0,200}?\b(cherry-pick|revert|merge|stash\s+(pop|apply|branch))(?![\w./-])/;

/** Who may have been at work between two looks. */
export interface Interval {
  calls: OpenCall[];
  missed: Owner[];
  /** The call whose end is the reason for this look. */
  ending?: OpenCall;
  /** When that call really began, if it waited for permission first. */
  startedAt?: number;
  /** Who records a change that is nobody's. */
  witness: Actor;
}

/** `changedAt` is the latest time at which it can have happened. A move of HEAD has no path. */
export interface ChangedPath {
  path?: ByteString;
  sha256?: string | null;
  changedAt: number;
}

export const openCall = (
  actor: Actor,
  callId: string,
  beganAt: number,
  rest: Partial<OpenCall>,
): OpenCall => ({
  ...actor,
  callId,
  kind: "command",
  paths: [],
  beganAt,
  status: "running",
  isMerge: false,
  unconfirmed: [],
  ...rest,
});

export const isMergingCommand = (command: string): boolean =>
  // Quoted text, such as a commit's message, runs nothing.
  MERGING_COMMAND.test(command.slice(0, 100_000).replace(/(-[a-z]*m|--message)[ =]?("[^"]*"|'[^']*')/g, ""));

export const isExpired = ({ status, beganAt }: OpenCall, now: number): boolean =>
  now - beganAt > (status === "background" ? BACKGROUND_LIMIT_MS : CALL_LIMIT_MS);

export const ownerOf = ({ conversationId, turn, subagent, callId }: Owner): Owner => ({
  conversationId,
  turn,
  subagent,
  callId,
});

/** One for each turn. */
export const distinctTurns = (owners: Owner[]): Owner[] => [
  ...new Map(owners.map((owner) => [`${owner.conversationId}\n${owner.turn}`, ownerOf(owner)])).values(),
];

export function attributor(interval: Interval): (subject: ChangedPath) => Attribution {
  const { calls, missed, ending, startedAt, witness } = interval;
  const named = new Map(
    calls.map((call) => [call, new Map(call.paths.map((path, index) => [path, call.planned?.[index]]))]),
  );

  return ({ path = "", sha256, changedAt }) => {
    const undo = calls.find(
      (call) => call.kind === "undo" && sha256 !== undefined && named.get(call)?.get(path) === sha256,
    );
    if (undo) return { origin: "undo", basis: null, owners: [ownerOf(undo)] };

    const wasBeforeStart =
      ending?.status === "waiting" && startedAt !== undefined && changedAt < startedAt - START_MARGIN_MS;
    const suspects = calls
      .filter((call) => call.kind === "command" || (call.kind === "edit" && named.get(call)?.has(path)))
      .filter((call) => !(call === ending && wasBeforeStart));
    const owners = distinctTurns([...missed, ...suspects]);
    if (owners.length === 0) return { origin: "outside", basis: null, owners: [witness] };

    const ambiguous: Attribution = { origin: "ambiguous", basis: null, owners };
    const isOneAgent =
      missed.length === 0 &&
      suspects.every((call) => call.conversationId === suspects[0]?.conversationId) &&
      suspects.every(
        (call) => call.kind === "edit" || call.status === "running" || call.status === "waiting",
      );
    if (!isOneAgent) return ambiguous;
    const hasRun = ending?.status === "running" || (ending?.status === "waiting" && startedAt !== undefined);
    if (ending && hasRun && suspects.includes(ending))
      return { origin: "agent", basis: "command", owners: [ownerOf(ending)] };
    // Only its end shows that a call was at work all this time: Escape or a refusal sends no event.
    const running = suspects.filter((call) => call.status === "running");
    if (running.length === 0) return ambiguous;
    return {
      ...ambiguous,
      owners: distinctTurns(running).slice(0, 1),
      awaitedCalls: running.map(({ callId }) => callId),
    };
  };
}
