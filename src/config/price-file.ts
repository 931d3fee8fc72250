// A file of prices: for each model, USD per million tokens of each kind.
import * as v from "valibot";
import { refusalsOf } from "../protocol/errors.ts";
import type { Tokens } from "../protocol/tokens.ts";
import { parseSettings, readSettingsFile } from "./load.ts";

const { usageError } = refusalsOf<"invalid_prices">();

const MAX_PRICE_FILE = 1024 * 1024;
const MAX_RATE = 1e6;
const KEYS = "input, output, cache_read, cache_write and, optionally, cache_write_1h";

const rate = v.message(
  v.pipe(v.number(), v.minValue(0), v.maxValue(MAX_RATE)),
  `must be a number from 0 to ${MAX_RATE}, in USD per million tokens`,
);

const model = v.strictObject(
  { input: rate, output: rate, cache_read: rate, cache_write: rate, cache_write_1h: v.optional(rate) },
  ({ expected }) => {
    if (expected === "Object") return `must be an object with ${KEYS}`;
    return `${expected === "never" ? "is not a known key" : "is missing"}; a model has ${KEYS}`;
  },
);

const BY_MODEL = "must be an object whose keys are the names of models";
const priceFile = v.pipe(
  v.custom((json) => !Array.isArray(json), BY_MODEL),
  v.record(v.string(), model, BY_MODEL),
);

export const invalidPrices = (path: string, problem: string) =>
  usageError("invalid_prices", `The price file ${path} ${problem}.`);

/** Rates by model; undefined if there is no such file. */
export function readPriceFile(path: string): Map<string, Tokens> | undefined {
  const refuse = (problem: string) => invalidPrices(path, problem);
  const text = readSettingsFile(path, MAX_PRICE_FILE, refuse);
  if (text === undefined) return undefined;
  return new Map(
    Object.entries(parseSettings(text, priceFile, refuse)).map(([name, { cache_write, ...rates }]) => [
      name,
      { ...rates, cache_write_5m: cache_write, cache_write_1h: rates.cache_write_1h ?? cache_write },
    ]),
  );
}
