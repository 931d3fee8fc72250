// The turns behind some lines, with what they cost.
import { type Authorship, countByOrigin } from "../../attribution/authorship.ts";
import { repliesByTurn } from "../../conversation/usage.ts";
import type { Repository } from "../../engine/repository.ts";
import { summariseConversation } from "../../reports/conversation/summary.ts";
import { totalsWithCost } from "../../reports/usage/cost.ts";
import { conversationLedger, type Ledger, replyLedger } from "../../reports/usage/ledger.ts";
import { pricesFor, type UserPrices } from "../../reports/usage/prices.ts";
import type { Run } from "../../run/run.ts";
import { addUnreadUsage } from "../gained-usage.ts";
import type { FileRecords, TurnInConversation } from "./record.ts";

export interface FileLines {
  path: string;
  lines: { authorship: Authorship }[];
}

export interface TurnBehind extends TurnInConversation {
  /** How many of the lines it wrote, and how many more it may have. */
  lines: { agent: number; ambiguous: number };
  paths: Set<string>;
}

/** Oldest first. `others` are the IDs of turns to list even if none of their lines is left. */
export function turnsBehind(
  records: FileRecords,
  files: FileLines[],
  others: { turnId: string | null; path: string }[] = [],
): TurnBehind[] {
  const found = new Map<string | null, TurnBehind>();
  function note(turnId: string | null, path: string): TurnBehind | undefined {
    const known = records.turn(turnId);
    if (known && !found.has(turnId))
      found.set(turnId, { ...known, lines: { agent: 0, ambiguous: 0 }, paths: new Set() });
    found.get(turnId)?.paths.add(path);
    return found.get(turnId);
  }
  for (const { turnId, path } of others) note(turnId, path);
  for (const { path, lines } of files) {
    for (const [{ origin, authors }, same] of Map.groupBy(lines, ({ authorship }) => authorship)) {
      for (const { turnId } of authors) {
        const behind = note(turnId, path);
        if (behind) behind.lines[origin === "agent" ? origin : "ambiguous"] += same.length;
      }
    }
  }
  return [...found.values()].sort((a, b) => Date.parse(a.turn.startedAt) - Date.parse(b.turn.startedAt));
}

export const turnHeading = ({ conversation, turn }: TurnInConversation) => ({
  id: turn.id,
  conversation_id: conversation.id,
  agent: conversation.agent,
  person: turn.place?.person ?? null,
  started_at: turn.startedAt,
  /** Null where texts are not recorded. */
  prompt: turn.prompts.length > 0 ? turn.prompts.join("\n\n") : null,
});

export type TurnHeading = ReturnType<typeof turnHeading>;

/** Each turn's cost is its whole cost, however few of its lines were asked about. */
export async function describeTurns(repository: Repository, turns: TurnBehind[], userPrices: UserPrices) {
  const ledgers = new Map<TurnBehind, Ledger>();
  const byConversation = Map.groupBy(turns, ({ conversation }) => conversation);
  for (const [conversation, own] of byConversation) {
    await addUnreadUsage(conversation, repository.workspace);
    const replies = repliesByTurn(conversation);
    const { gaps, unreadableLines } = conversationLedger(conversation, () => false);
    for (const each of own)
      ledgers.set(each, {
        ...replyLedger(conversation.agent, replies.get(each.turn) ?? []),
        gaps,
        unreadableLines,
      });
  }
  const ledgerOf = (some: TurnBehind[]): Ledger => {
    const parts = some.flatMap((each) => ledgers.get(each) ?? []);
    // A conversation's gaps and unreadable lines stand in the ledger of each of its turns.
    const wholes = [...new Map(some.map((each) => [each.conversation, ledgers.get(each)])).values()];
    return {
      entries: parts.flatMap(({ entries }) => entries),
      actionsWithoutUsage: 0,
      unreadableLines: wholes.reduce((sum, each) => sum + (each?.unreadableLines ?? 0), 0),
      gaps: wholes.flatMap((each) => each?.gaps ?? []),
    };
  };
  const prices = await pricesFor(ledgerOf(turns).entries, userPrices);
  const linesOf = (some: TurnBehind[]) => ({
    agent: some.reduce((sum, { lines }) => sum + lines.agent, 0),
    ambiguous: some.reduce((sum, { lines }) => sum + lines.ambiguous, 0),
  });
  return {
    turns: turns.map((each) => ({
      ...turnHeading(each),
      status: each.turn.status,
      reply: each.turn.reply,
      lines: each.lines,
      paths: [...each.paths].sort(),
      ...totalsWithCost(ledgerOf([each]), prices),
    })),
    conversations: Array.from(byConversation, ([conversation, own]) => {
      const { id, agent, title, branch, person } = summariseConversation(conversation);
      return { id, agent, title, branch, person, lines: linesOf(own) };
    }),
    ...totalsWithCost(ledgerOf(turns), prices),
  };
}

export type TurnsReport = Awaited<ReturnType<typeof describeTurns>>;

export const countLines = (files: FileLines[]) => countByOrigin(files.flatMap(({ lines }) => lines));

/** The keys that JSON gives to a line's origin. */
export function authorshipFields({ origin, basis, authors, source, statement }: Authorship) {
  const named = authors.map(({ conversationId, turnId }) => ({
    conversation_id: conversationId,
    turn_id: turnId,
  }));
  const [author = { conversation_id: null, turn_id: null }] = origin === "agent" ? named : [];
  return {
    origin,
    basis,
    ...author,
    source,
    candidates: origin === "ambiguous" ? named : [],
    ...(statement && { signer: statement.signer }),
  };
}

/** Whether a turn's conversation took steps of the Run, and the Run was under way during that turn. */
export const servedRun =
  (turns: TurnInConversation[]) =>
  (run: Run): boolean =>
    turns.some(
      ({ conversation, turn }) =>
        (conversation.runs.has(run.id) ||
          run.conversations.values().some(({ id }) => id === conversation.id)) &&
        Date.parse(run.createdAt) <= Date.parse(turn.endedAt ?? conversation.updatedAt) &&
        (run.state !== "ended" || Date.parse(run.updatedAt) >= Date.parse(turn.startedAt)),
    );
