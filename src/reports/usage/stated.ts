// Compares the total that an agent states for a conversation with the replies in its transcripts.
import { addTokens, excessTokens, NO_TOKENS, type Tokens, tokenTotal } from "../../protocol/tokens.ts";
import type { Bookmark, ModelSum } from "../../protocol/usage-fields.ts";
import { makersName } from "./model-names.ts";

type Cursor = Bookmark & { path: string };

/** What the agent's total has for one model beyond its replies. */
export interface Remainder extends Omit<ModelSum, "at"> {
  /** The time of the reply that it most likely belongs to. Undefined if there is no reply at all. */
  at: string | undefined;
}

export interface Reconciled {
  stated: Tokens;
  /** What the transcripts held by then, or for subagents, hold now. */
  read: Tokens;
  listCostUsd: number | undefined;
  /** No reply has followed it in the conversation's own transcript. */
  isCurrent: boolean;
  /** A fork's total has its parent's subagents, whose transcripts it lacks. A difference then proves nothing. */
  isFork: boolean;
  /** Empty for a fork, and if the two name their models so differently that no remainder can be given to one. */
  remainders: Remainder[];
}

/** One for each file, however often it was moved or compressed. The last to have been read counts. */
export function distinctFiles(id: string, cursors: Iterable<Cursor>): Cursor[] {
  const nameOf = ({ path }: Cursor) => path.replace(/\.zst$/, "").slice(Math.max(path.lastIndexOf(id), 0));
  return [...new Map(Array.from(cursors, (cursor) => [nameOf(cursor), cursor])).values()];
}

const sumOf = (some: { tokens: Tokens }[]): Tokens =>
  some.reduce((sum, { tokens }) => addTokens(sum, tokens), NO_TOKENS);

/** `excessTokens`, where one side may not tell the lifetimes of cache writes apart. */
export function shortfall(stated: Tokens, read: Tokens): Tokens {
  const excess = excessTokens(stated, read);
  const writes = (tokens: Tokens) => tokens.cache_write_5m + tokens.cache_write_1h;
  const missing = Math.max(writes(stated) - writes(read), 0);
  const cache_write_1h = Math.min(excess.cache_write_1h, missing);
  return { ...excess, cache_write_5m: missing - cache_write_1h, cache_write_1h };
}

/** Undefined if the agent has stated nothing, or an earlier release began to read one of the files. */
export function reconcile(files: Cursor[]): Reconciled | undefined {
  const own = files.findLast(({ stated }) => stated);
  if (!own?.stated || files.some(({ sums }) => !sums)) return undefined;
  const { models, list_cost_usd: listCostUsd, sums: sumsThen } = own.stated;
  const sums = files
    .flatMap((file) => (file === own && sumsThen) || file.sums || [])
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const byName = ({ model }: { model: string }) => makersName(model);
  const readByName = Map.groupBy(sums, byName);
  const remainders = Array.from(Map.groupBy(models, byName), ([name, statedOfModel]): Remainder => {
    const read = readByName.get(name) ?? [];
    const [unfinished] = read
      .flatMap((sum) => sum.unfinished ?? [])
      .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    return {
      model: (read[0] ?? statedOfModel[0])?.model ?? name,
      tokens: shortfall(sumOf(statedOfModel), sumOf(read)),
      at: (unfinished ?? read.at(-1) ?? sums[0])?.at,
      unfinished,
    };
  }).filter(({ tokens }) => tokenTotal(tokens) > 0);
  const [stated, read] = [sumOf(models), sumOf(sums)];
  const addsUp = tokenTotal(sumOf(remainders)) === tokenTotal(shortfall(stated, read));
  return {
    stated,
    read,
    listCostUsd,
    isCurrent: sumsThen === undefined,
    isFork: own.has_copies === true,
    remainders: addsUp && !own.has_copies ? remainders : [],
  };
}

/** The keys of the replies that have only their first figures, and that no stated total makes up for. */
export const unfinishedReplies = (files: Cursor[], reconciled: Reconciled | undefined): string[] =>
  reconciled?.isCurrent && !reconciled.isFork
    ? []
    : files.flatMap(({ sums = [], stated }) =>
        sums.flatMap(({ unfinished }) =>
          unfinished && !stated?.sums?.some((then) => then.unfinished?.key === unfinished.key)
            ? unfinished.key
            : [],
        ),
      );
