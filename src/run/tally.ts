// Sums the token counts of a model's replies into the entries that a journal stores: one per Action and price class.
import {
  addTokens,
  excessTokens,
  NO_TOKENS,
  priceClass,
  promptSize,
  type Tokens,
  tokenTotal,
} from "../protocol/tokens.ts";
import type { StoredEntry } from "./events/usage.ts";
import type { Run } from "./run.ts";

interface Counted {
  at: number;
  model: string;
  tokens: Tokens;
  terms?: string[];
}

interface Group extends Counted {
  webSearches: number;
  actionId: string;
  largestPrompt: number;
  keys: string[];
}

/** What an agent said that one call used, by model. */
export type Bill = ReadonlyMap<string, { tokens: Tokens; listCostUsd?: number }>;

export class Tally {
  readonly #actions: { id: string; from: number }[];
  readonly #groups = new Map<string, Group>();

  constructor(run: Run) {
    this.#actions = Array.from(run.steps.values(), ({ id, issuedAt }) => ({
      id,
      from: Date.parse(issuedAt),
    }));
  }

  remember(reply: Counted, key: string): void {
    this.#groupOf(reply).keys.push(key);
  }

  add(reply: Counted, gain: Tokens, webSearches: number): void {
    const group = this.#groupOf(reply);
    group.tokens = addTokens(group.tokens, gain);
    group.webSearches += webSearches;
    group.at = Math.max(group.at, reply.at);
    group.largestPrompt = Math.max(group.largestPrompt, promptSize(reply.tokens));
  }

  entries(): StoredEntry[] {
    return [...this.#groups.values()]
      .filter(({ tokens, keys, webSearches }) => keys.length + tokenTotal(tokens) + webSearches > 0)
      .sort((a, b) => a.at - b.at)
      .map((group) => ({
        at: new Date(group.at).toISOString(),
        action_id: group.actionId,
        model: group.model,
        tokens: group.tokens,
        largest_prompt: group.largestPrompt,
        terms: group.terms,
        web_searches: group.webSearches || undefined,
        replies: group.keys.join(" "),
      }));
  }

  /** A reply belongs to the Action that was the latest when it was made. */
  #groupOf({ at, model, tokens, terms }: Counted): Group {
    const action = this.#actions.findLast(({ from }) => from <= at) ?? this.#actions[0];
    const actionId = action?.id as string;
    const name = `${actionId} ${priceClass(at, model, promptSize(tokens), terms)}`;
    const group = this.#groups.get(name) ?? {
      at,
      actionId,
      model,
      tokens: NO_TOKENS,
      terms,
      webSearches: 0,
      largestPrompt: 0,
      keys: [],
    };
    this.#groups.set(name, group);
    return group;
  }
}

/**
 * Replaces `entries`, the counts that one call added to the transcript, with the agent's own totals for that call.
 * Those include a price, and requests that no transcript line holds, such as the one that makes a title.
 */
export function withBill(
  entries: StoredEntry[],
  bill: Bill,
  call: Pick<StoredEntry, "at" | "action_id">,
): StoredEntry[] {
  const seenOf = (model: string) => entries.filter((entry) => entry.model === model);
  const isBilled = ({ model }: StoredEntry) => {
    const seen = seenOf(model).reduce((sum, entry) => addTokens(sum, entry.tokens), NO_TOKENS);
    return tokenTotal(excessTokens(seen, bill.get(model)?.tokens ?? NO_TOKENS)) === 0 && bill.has(model);
  };
  // Keep the entries if the bill does not cover them: the transcript holds more than this call, or names models
  // differently.
  if (!entries.every(isBilled)) return entries;
  return Array.from(bill, ([model, { tokens, listCostUsd }]) => {
    const seen = seenOf(model);
    const replies = seen.map((entry) => entry.replies).join(" ");
    const web_searches = seen.reduce((sum, entry) => sum + (entry.web_searches ?? 0), 0) || undefined;
    return { ...call, ...seen.at(-1), model, tokens, web_searches, list_cost_usd: listCostUsd, replies };
  }).filter(({ tokens }) => tokenTotal(tokens) > 0);
}
