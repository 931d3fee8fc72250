// What a host fetched from GitHub. The raw body and the labels go no further than classification.
import * as v from "valibot";
import { describeIssue, filledPlainText, markdownText, positiveInt64 } from "../fields.ts";
import { decodeStrictJson, StrictJsonError } from "../strict-json.ts";

/** The most JSON values in an envelope: over ten times what the largest number of comments and labels needs. */
const MAX_VALUES = 10_000;

const ISSUE_URL = /^https:\/\/github\.com\/[A-Za-z0-9-]+\/(?!\.\.?\/)[A-Za-z0-9_.-]+\/issues\/[1-9]\d*$/;
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/;

function isTimestamp(text: string): boolean {
  const day = RFC_3339.exec(text)?.[1];
  // Date rolls 30 February over into March, so the day must survive a round trip.
  return day !== undefined && new Date(day).toJSON()?.startsWith(day) === true;
}

export const nodeId = v.pipe(filledPlainText, v.regex(/^\S+$/, "must not hold spaces"));
const issueUrl = v.pipe(v.string(), v.regex(ISSUE_URL, "must be the URL of an Issue on github.com"));
const timestamp = v.pipe(v.string(), v.check(isTimestamp, "must be an RFC 3339 time"));

const comment = v.strictObject({
  node_id: nodeId,
  database_id: positiveInt64,
  url: v.string(),
  updated_at: timestamp,
  author_id: nodeId,
  is_minimized: v.boolean(),
  body: markdownText,
});

export const areDistinct = <T>(items: T[], key: keyof T): boolean =>
  new Set(items.map((item) => item[key])).size === items.length;

const envelope = v.pipe(
  v.strictObject({
    source_version: v.literal(2),
    provider: v.literal("github"),
    host: v.literal("github.com"),
    repository_id: nodeId,
    issue_id: nodeId,
    issue_number: positiveInt64,
    canonical_url: issueUrl,
    updated_at: timestamp,
    fetched_at: timestamp,
    title: filledPlainText,
    body: markdownText,
    labels: v.pipe(v.array(filledPlainText), v.maxLength(100, "must hold at most 100 labels")),
    parent: v.optional(v.strictObject({ repository_id: nodeId, issue_id: nodeId, canonical_url: issueUrl })),
    comments: v.pipe(
      v.array(comment),
      v.maxLength(64, "must hold at most 64 comments"),
      v.check(
        (all) => areDistinct(all, "node_id") && areDistinct(all, "database_id"),
        "must not repeat an ID",
      ),
    ),
  }),
  v.forward(
    v.check((issue) => issue.canonical_url.endsWith(`/${issue.issue_number}`), "must end with issue_number"),
    ["canonical_url"],
  ),
  v.forward(
    v.check(
      (issue) =>
        issue.comments.every(
          (each) => each.url === `${issue.canonical_url}#issuecomment-${each.database_id}`,
        ),
      "must each have the url canonical_url#issuecomment-database_id",
    ),
    ["comments"],
  ),
);

export type Envelope = v.InferOutput<typeof envelope>;
export type Comment = v.InferOutput<typeof comment>;

/** Its message is the rest of a sentence about the envelope. */
export class EnvelopeError extends Error {}

export function checkEnvelope(value: unknown): Envelope {
  const result = v.safeParse(envelope, value, { abortEarly: true });
  if (!result.success)
    throw new EnvelopeError(`is not a source envelope: ${describeIssue(result.issues[0])}`);
  return result.output;
}

export function parseEnvelope(bytes: Uint8Array): Envelope {
  try {
    return checkEnvelope(decodeStrictJson(bytes, MAX_VALUES));
  } catch (error) {
    throw error instanceof StrictJsonError ? new EnvelopeError(error.message) : error;
  }
}
