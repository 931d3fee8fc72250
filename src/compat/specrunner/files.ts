// The parts of SpecRunner's files that slipway reads. They have had several generations and many more
// fields, so whatever no figure rests on is dropped when it is odd, and does not cost the job.
import * as v from "valibot";
import { tokenCount } from "../../protocol/tokens.ts";

const object = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.object(entries, (issue) => (issue.received === "undefined" ? "is missing" : "must be an object"));
const list = <Item extends v.GenericSchema>(item: Item) => v.array(item, "must be a list");
const ifUsable = <Schema extends v.GenericSchema>(schema: Schema) =>
  v.fallback(v.optional(schema), undefined);

const text = v.string("must be a string");
const time = v.pipe(
  text,
  v.isoTimestamp("must be a time, such as 2026-07-13T08:09:20Z"),
  v.check((value) => Number.isFinite(Date.parse(value)), "must be a time that exists"),
  v.transform((value) => new Date(value).toISOString()),
);
const tokens = v.message(tokenCount, "must be a whole number of tokens");

const attempt = {
  startedAt: ifUsable(time),
  endedAt: ifUsable(time),
  outcome: ifUsable(
    v.object({
      verdict: ifUsable(text),
      toolResult: ifUsable(v.object({ findings: ifUsable(v.array(v.unknown())) })),
    }),
  ),
};

export const stateFile = object({
  jobId: v.pipe(text, v.nonEmpty("must not be empty")),
  createdAt: time,
  updatedAt: ifUsable(time),
  status: text,
  step: ifUsable(text),
  branch: ifUsable(text),
  request: ifUsable(v.object({ slug: ifUsable(text) })),
  reviewers: v.nullish(list(object({ name: text })), []),
  steps: v.nullish(v.record(text, list(object(attempt)), "must be an object"), {}),
  _journal: v.optional(v.unknown()),
});

export const attemptEvent = object({ step: text, ...attempt });

const files = v.nullish(list(object({ path: text, hash: v.nullish(text, null) })), []);

export const lineageEvent = object({ step: text, ts: ifUsable(time), inputs: files, outputs: files });

const modelUsage = object({
  inputTokens: tokens,
  outputTokens: tokens,
  cacheReadInputTokens: v.nullish(tokens, 0),
  cacheCreationInputTokens: v.nullish(tokens, 0),
});

export const usageFile = object({
  commandInvocations: list(
    object({
      command: text,
      timestamp: time,
      stepName: v.nullish(text, null),
      jobId: v.nullish(text),
      modelUsage: v.nullish(v.record(text, modelUsage, "must be an object"), {}),
    }),
  ),
});

export type State = v.InferOutput<typeof stateFile>;
export type AttemptEvent = v.InferOutput<typeof attemptEvent>;
export type LineageEvent = v.InferOutput<typeof lineageEvent>;
export type Invocation = v.InferOutput<typeof usageFile>["commandInvocations"][number];
