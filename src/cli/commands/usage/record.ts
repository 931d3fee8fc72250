import { reportUsage } from "../../../engine/usage/report.ts";
import { usageError } from "../../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { MAX_TOKENS, type Tokens, tokenTotal } from "../../../protocol/tokens.ts";
import { totalsOf } from "../../../reports/usage/cost.ts";
import { thousands } from "../../../reports/words.ts";
import type { UsageClaim } from "../../../run/usage.ts";
import { defineCommand, type Values } from "../../command.ts";
import { integerFlag, RUN_REFERENCE } from "../../input/flags.ts";
import { openAddress } from "../../input/short.ts";
import { waitingRepository } from "../../messages.ts";
import { textLine } from "../../screen.ts";

const count = (description: string) => ({ type: "string", valueHint: "N", description }) as const;

const ARGS = {
  run: RUN_REFERENCE,
  model: { type: "string", valueHint: "NAME", description: "The model; required" },
  input: count("Input tokens, without those that were cached; required"),
  output: count("Output tokens, with those of reasoning; required"),
  "cache-read": count("Tokens read from the cache"),
  "cache-write": count("Tokens written to the cache, apart from those of --cache-write-1h"),
  "cache-write-1h": count("Tokens written to the one-hour cache"),
  "input-includes-cache": {
    type: "boolean",
    description: "--input counts the cached tokens too, as OpenAI's figures do",
  },
  cost: { type: "string", valueHint: "USD", description: "The agent's own figure for these tokens" },
  agent: { type: "string", valueHint: "NAME", description: "The agent; by default, other" },
  action: {
    type: "string",
    valueHint: "ID",
    description: "The start of the Action's ID; by default, the latest",
  },
  id: {
    type: "string",
    valueHint: "ID",
    description: "A name for this report, so that a repeat counts once",
  },
} as const;

export default defineCommand({
  description: "Record token counts from an agent whose transcripts slipway cannot read",
  examples: [
    "usage record --agent aider --model gpt-5.5 --input 1200 --output 340",
    "usage record --model gpt-5.5 --input 9000 --cache-read 8000 --input-includes-cache --output 50 --id turn-7",
  ],
  args: ARGS,
  async run(args, context) {
    const claim = claimOf(args);
    const [, address] = await openAddress(args, context);
    const repository = await waitingRepository(context);
    const { run, recorded } = await reportUsage(repository, address, claim);
    const what = `${thousands(tokenTotal(claim.tokens))} tokens of ${claim.model}`;
    return {
      committedTo: run.id,
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: run.id,
        recorded,
        tokens: totalsOf(claim.tokens),
      }),
      prose: (screen) =>
        textLine(
          `${recorded ? "Recorded" : "Already recorded"} ${what} for ${run.slug} (${screen.id(run.id)}).`,
        ),
    };
  },
});

const invalid = (message: string) => usageError("invalid_usage", message);

function claimOf(args: Values<typeof ARGS>): UsageClaim {
  const { cost, id } = args;
  if (cost !== undefined && !/^\d{1,9}(\.\d+)?(e-\d+)?$/.test(cost))
    throw invalid("--cost takes an amount of USD, such as 0.25.");
  if (id === "") throw invalid("--id is empty.");
  return {
    agent: nameFlag("--agent", args.agent ?? "other"),
    model: nameFlag("--model", args.model),
    tokens: tokensOf(args),
    listCostUsd: cost === undefined ? undefined : Number(cost),
    id,
  };
}

/** A name is sealed in the journal for ever, so it may not be a sentence. */
function nameFlag(flag: string, name: string | undefined): string {
  if (name === undefined) throw invalid(`${flag} is missing.`);
  if (!/^[^\s\p{C}]{1,200}$/u.test(name))
    throw invalid(`${flag} takes a name of 1 to 200 characters, without spaces.`);
  return name;
}

function tokensOf(args: Values<typeof ARGS>): Tokens {
  const flag = (name: "input" | "output" | `cache-${"read" | "write" | "write-1h"}`, otherwise?: number) => {
    const tokens = integerFlag(`--${name}`, args[name]) ?? otherwise;
    if (tokens === undefined) throw invalid(`--${name} is missing.`);
    if (tokens < 0 || tokens > MAX_TOKENS) throw invalid(`--${name} is from 0 to ${thousands(MAX_TOKENS)}.`);
    return tokens;
  };
  const [read, write, writeForAnHour] = [
    flag("cache-read", 0),
    flag("cache-write", 0),
    flag("cache-write-1h", 0),
  ];
  const input = flag("input") - (args["input-includes-cache"] ? read + write + writeForAnHour : 0);
  if (input < 0) throw invalid("--input is less than the cached tokens that it is said to include.");
  return {
    input,
    output: flag("output"),
    cache_read: read,
    cache_write_5m: write,
    cache_write_1h: writeForAnHour,
  };
}
