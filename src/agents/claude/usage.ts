// What claude's lines say was used: by one reply, by the advisors that it consulted, and by the whole conversation.
import * as v from "valibot";
import { modelName, promptSize, type Tokens, tokenCount, tokenCountOrZero } from "../../protocol/tokens.ts";
import { fieldsIn, type Payload, stringIn } from "../hook-event.ts";
import { lineTime, type ModelReply, priceTerm, type StatedTotal, unknownFields } from "../transcripts.ts";

const counts = v.object({
  input_tokens: tokenCount,
  output_tokens: tokenCount,
  cache_read_input_tokens: tokenCountOrZero,
  cache_creation_input_tokens: tokenCountOrZero,
  cache_creation: v.nullish(v.object({ ephemeral_1h_input_tokens: tokenCountOrZero })),
  server_tool_use: v.nullish(v.object({ web_search_requests: tokenCountOrZero })),
});

/** Each setting that can change the price, with its values that do not. */
const SETTINGS = Object.entries({
  speed: ["standard"],
  service_tier: ["standard"],
  inference_geo: ["global", "not_available"],
});

const KNOWN_FIELDS = new Set([
  ...Object.keys(counts.entries),
  ...SETTINGS.map(([name]) => name),
  // Thinking is a part of the output.
  ...["output_tokens_details", "iterations", "type", "model"],
]);
const KNOWN_LIFETIMES = new Set(["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"]);
/** A fetch has no fee. */
const KNOWN_TOOLS = new Set(["web_search_requests", "web_fetch_requests"]);

/** Iterations that the outer counts leave out. Those of the type `message` are what they sum. */
const BILLED_APART = new Set<unknown>(["advisor_message", "compaction"]);

type Used = Pick<ModelReply, "tokens" | "terms" | "webSearches">;

function usedIn(usage: unknown): Used {
  const parsed = v.parse(counts, usage);
  const fields = fieldsIn(usage);
  const forAnHour = parsed.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const terms = [
    ...unknownFields(fields, KNOWN_FIELDS),
    ...unknownFields(fieldsIn(fields.cache_creation), KNOWN_LIFETIMES),
    ...unknownFields(fieldsIn(fields.server_tool_use), KNOWN_TOOLS),
  ];
  for (const [name, ordinary] of SETTINGS) {
    const value = stringIn(fields[name]);
    if (value && !ordinary.includes(value)) terms.push(priceTerm(name, value));
  }
  return {
    tokens: {
      input: parsed.input_tokens,
      output: parsed.output_tokens,
      cache_read: parsed.cache_read_input_tokens,
      cache_write_5m: Math.max(parsed.cache_creation_input_tokens - forAnHour, 0),
      cache_write_1h: forAnHour,
    },
    terms: terms.length > 0 ? terms : undefined,
    webSearches: parsed.server_tool_use?.web_search_requests || undefined,
  };
}

/** What one request used. The reply itself is last, after the iterations that are billed apart from it. */
export function repliesOfRequest(
  usage: unknown,
  identify: (tokens: Tokens) => Omit<ModelReply, keyof Used>,
): ModelReply[] {
  const used = usedIn(usage);
  const reply: ModelReply = Object.assign(identify(used.tokens), used);
  const { iterations } = fieldsIn(usage);
  const apart: ModelReply[] = [];
  for (const [index, iteration] of Array.isArray(iterations) ? iterations.map(fieldsIn).entries() : []) {
    if (BILLED_APART.has(iteration.type)) {
      const { kind, id, at, isCopy } = reply;
      const model = v.parse(modelName, iteration.model ?? reply.model);
      apart.push({ kind, id: `${id} ${index}`, at, model, isCopy, ...usedIn(iteration) });
    } else if (iteration.type !== "message") {
      const term = priceTerm("iterations", stringIn(iteration.type));
      reply.terms = [...new Set(reply.terms).add(term)].slice(0, 16);
    }
  }
  return [...apart, reply];
}

const replyLine = v.object({ timestamp: lineTime, message: v.object({ id: v.string(), model: modelName }) });

/** Anthropic's own, which no two replies share. */
const UNIQUE_ID = /^msg_[\w-]{20,}$/;

export function repliesIn(line: Payload, isCopy: boolean): ModelReply[] {
  const { timestamp: at, message } = v.parse(replyLine, line);
  const { usage, stop_reason } = fieldsIn(line.message);
  const [requestId, requestRef] = [stringIn(line.requestId), stringIn(line.requestRef)];
  // A gateway may give every reply one ID. claude tells its requests apart; before it did, their sizes had to.
  const isUnique = UNIQUE_ID.test(message.id) && (requestId !== undefined || requestRef === undefined);
  return repliesOfRequest(usage, (tokens) => ({
    kind: "reply",
    id: isUnique ? message.id : `${message.id} ${requestRef ?? requestId ?? promptSize(tokens)}`,
    label: isUnique ? undefined : message.id,
    at,
    model: message.model,
    isUnfinished: stop_reason === null,
    isCopy,
  }));
}

const totalLine = v.object({
  totalCostUSD: v.fallback(v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1e9))), undefined),
  hasUnknownModelCost: v.optional(v.boolean()),
  modelUsage: v.record(
    modelName,
    v.object({
      inputTokens: tokenCount,
      outputTokens: tokenCount,
      cacheReadInputTokens: tokenCountOrZero,
      cacheCreationInputTokens: tokenCountOrZero,
      cacheCreationEphemeral1hInputTokens: tokenCountOrZero,
    }),
  ),
});

/** claude writes a `cost-state` line as it exits. A resumed conversation goes on from its figures. */
export function totalIn(line: Payload): StatedTotal {
  const { modelUsage, totalCostUSD, hasUnknownModelCost } = v.parse(totalLine, line);
  const models = Object.entries(modelUsage).map(([model, used]) => ({
    model,
    tokens: {
      input: used.inputTokens,
      output: used.outputTokens,
      cache_read: used.cacheReadInputTokens,
      cache_write_5m: Math.max(used.cacheCreationInputTokens - used.cacheCreationEphemeral1hInputTokens, 0),
      cache_write_1h: used.cacheCreationEphemeral1hInputTokens,
    },
  }));
  // It makes up a figure for a model that it does not know.
  return { kind: "total", models, listCostUsd: hasUnknownModelCost ? undefined : totalCostUSD };
}
