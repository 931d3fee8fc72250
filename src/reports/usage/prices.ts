// What one entry costs: by the user's prices, else by the agent's own figure, else by a built-in table.
import { TOKEN_KINDS, type Tokens } from "../../protocol/tokens.ts";
import type { Entry } from "./ledger.ts";

/** USD per million tokens. A kind without a rate has no known price. */
export type Rates = Partial<Tokens>;

export interface PriceSource {
  name: string;
  /** The day on which its prices were taken. */
  date: string;
}

export interface PriceTable {
  source: PriceSource;
  ratesFor(model: string, entry: Entry): Rates | undefined;
}

export interface Prices {
  user: ReadonlyMap<string, Rates>;
  /** The first that knows a model decides. */
  builtIn: PriceTable[];
}

export interface Price {
  usd: number;
  basis: "user" | "agent" | "built_in";
  source?: PriceSource;
}

export const undated = (model: string): string => model.replace(/-\d{8}$/, "");

export const userRates = (user: Prices["user"], model: string): Rates | undefined =>
  user.get(model) ?? user.get(undated(model));

export function priceOf(entry: Entry, { user, builtIn }: Prices): Price | undefined {
  const own = charge(entry.tokens, userRates(user, entry.model));
  if (own !== undefined) return { usd: own, basis: "user" };
  if (entry.listCostUsd !== undefined) return { usd: entry.listCostUsd, basis: "agent" };
  for (const { source, ratesFor } of builtIn) {
    const usd = charge(entry.tokens, ratesFor(undated(entry.model), entry));
    if (usd !== undefined) return { usd, basis: "built_in", source };
  }
  return undefined;
}

function charge(tokens: Tokens, rates: Rates | undefined): number | undefined {
  if (!rates) return undefined;
  let millionths = 0;
  for (const kind of TOKEN_KINDS) {
    if (tokens[kind] === 0) continue;
    const rate = rates[kind];
    if (rate === undefined) return undefined;
    millionths += tokens[kind] * rate;
  }
  return millionths / 1e6;
}
