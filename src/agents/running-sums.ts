// Adds up every reply of a transcript as it is scanned, so that the agent's own total can be compared with them.
import { addTokens, NO_TOKENS, type Tokens } from "../protocol/tokens.ts";
import type { Bookmark, ModelSum } from "../protocol/usage-fields.ts";
import type { ModelReply, StatedTotal } from "./transcripts.ts";

/** A bookmark must stay small. A file with more models is not compared. */
const MAX_MODELS = 8;

type Fields = Pick<Bookmark, "sums" | "stated" | "has_copies">;

const isoTime = (at: number): string => new Date(at).toISOString();

export class RunningSums {
  readonly #isKept: boolean;
  readonly #models = new Map<string, { tokens: Tokens; at: number }>();
  /** By key, oldest first. */
  readonly #unfinished = new Map<string, { model: string; at: number }>();
  #stated: Bookmark["stated"];
  #hasCopies: boolean | undefined;

  constructor({ sums, stated, has_copies }: Fields) {
    this.#isKept = sums !== undefined;
    this.#stated = stated;
    this.#hasCopies = has_copies;
    for (const { model, tokens, at, unfinished } of sums ?? []) {
      this.#models.set(model, { tokens, at: Date.parse(at) });
      if (unfinished) this.#unfinished.set(unfinished.key, { model, at: Date.parse(unfinished.at) });
    }
  }

  add({ model, at, isUnfinished, isCopy }: ModelReply, key: string, gain: Tokens): void {
    if (this.#stated && !this.#stated.sums) this.#stated = { ...this.#stated, sums: this.#sums() };
    this.#models.set(model, { tokens: addTokens(this.#models.get(model)?.tokens ?? NO_TOKENS, gain), at });
    if (isCopy) this.#hasCopies = true;
    else if (isUnfinished) this.#unfinished.set(key, { model, at });
    else this.#unfinished.delete(key);
  }

  state({ models, listCostUsd }: StatedTotal): void {
    this.#stated = models.length > MAX_MODELS ? undefined : { models, list_cost_usd: listCostUsd };
  }

  fields(): Fields {
    if (!this.#isKept || this.#models.size > MAX_MODELS) return { sums: undefined, stated: undefined };
    return { sums: this.#sums(), stated: this.#stated, has_copies: this.#hasCopies };
  }

  #sums(): ModelSum[] {
    return Array.from(this.#models, ([model, { tokens, at }]) => {
      const first = this.#unfinished.entries().find(([, reply]) => reply.model === model);
      return {
        model,
        tokens,
        at: isoTime(at),
        unfinished: first && { key: first[0], at: isoTime(first[1].at) },
      };
    });
  }
}
