// The format of a pull request's evidence: an in-toto Statement about a tree. It comes from other people, so every
// size is bounded, and any text may hold control characters. As in-toto asks, unknown fields are passed over.
import * as v from "valibot";
import { gitId, parseSigned, type Signed, STATEMENT_TYPE } from "./dsse.ts";
import { digestText } from "./fields.ts";
import { modelName, tokenCount } from "./tokens.ts";

export const EVIDENCE_TYPE = "urn:slipway:change:v1";

/** In characters. `share` cuts a longer text. */
export const MAX_EVIDENCE_TEXT = 16_384;
export const MAX_EVIDENCE_LABEL = 256;
const MAX_PATH = 4096;
const MAX_ITEMS = 100_000;

const text = (limit: number) => v.pipe(v.string(), v.maxLength(limit, `is over ${limit} characters`));
const list = <Item extends v.GenericSchema>(item: Item, limit = MAX_ITEMS) =>
  v.pipe(v.array(item), v.maxLength(limit, `has over ${limit} entries`));
const matching = (pattern: RegExp, what: string) => v.pipe(v.string(), v.regex(pattern, `is not ${what}`));

const label = text(MAX_EVIDENCE_LABEL);
const prose = text(MAX_EVIDENCE_TEXT);
const id = matching(/^[\w-]{1,128}$/, "an ID");
const whole = v.pipe(v.number(), v.safeInteger("is not a whole number"), v.minValue(0, "is negative"));
const between = (low: number, high: number) =>
  v.pipe(v.number(), v.minValue(low, `is under ${low}`), v.maxValue(high, `is over ${high}`));

/** Always as `toISOString` writes it, so that two can be compared as text. */
const instant = v.pipe(
  v.string(),
  v.check((at) => at.length === 24 && new Date(at).toJSON() === at, "is not a UTC time with milliseconds"),
);

/** From the root of the repository, with forward slashes. */
const path = v.pipe(
  text(MAX_PATH),
  v.check((name) => !/\0|(^|\/)\.{0,2}(\/|$)/.test(name), "is not a path in a repository"),
);

/** Hex digests of one length, with nothing between them. One string loads far faster than a list. */
const digests = (digits: number) =>
  v.pipe(
    v.string(),
    v.check((all) => all.length % digits === 0 && !/[^0-9a-f]/.test(all), "is not a series of digests"),
  );

export const FINGERPRINT_DIGITS = 8;

/** Consecutive lines of the file in the tree, from line `start`, counted from 1. See attribution/fingerprints.ts. */
const stretch = {
  start: v.pipe(whole, v.minValue(1, "is not a line number")),
  fingerprints: digests(FINGERPRINT_DIGITS),
};

const addedLines = v.object({
  ...stretch,
  origin: v.picklist(["agent", "outside", "ambiguous", "unknown"]),
  basis: v.nullable(v.picklist(["edit", "command"])),
  /** IDs in `turns`: the writer for `agent`, and the candidates for `ambiguous`. */
  turns: list(id, 100),
});

const file = v.object({
  path,
  old_path: v.nullable(path),
  status: v.picklist(["added", "modified", "renamed", "deleted"]),
  /** Null for a deleted file or a submodule. */
  blob: v.nullable(gitId),
  /** Every line that the range added, in order. None for a binary file, or one over 16 MiB. */
  added: list(addedLines),
  /** Up to three unchanged lines on each side of those, which tell one `}` from another once the base has moved. */
  context: list(v.object(stretch)),
  /** Whether an agent changed it, or may have. That includes only deleting lines, or the file. */
  by_agent: v.boolean(),
  /** Whether any check ran after an agent's last change to it, whoever ran that and however it ended. */
  checked_after: v.boolean(),
});

/** What one model used on one UTC day. */
const usage = v.object({
  day: matching(/^\d{4}-\d\d-\d\d$/, "a day"),
  model: modelName,
  tokens: v.object({
    input: tokenCount,
    output: tokenCount,
    cache_read: tokenCount,
    cache_write_5m: tokenCount,
    cache_write_1h: tokenCount,
  }),
  /** At the signer's prices; null if the model has none. */
  cost_usd: v.nullable(between(0, 1e9)),
  /** The `replyKey` of each reply counted, by which a reader knows those that it has counted elsewhere. */
  replies: digests(12),
});

/** A turn or a Run. Its ID is the same in every clone and statement, and `usage` is all of it so far. */
const work = {
  id,
  person: v.nullable(label),
  branch: v.nullable(label),
  started_at: instant,
  usage: list(usage, 1000),
  /** The part of `usage` that this change is charged. A team's total takes the whole, once for each ID. */
  share: between(0, 1),
};

/** The journal's salted hash of a text. The salt is never shared. `text` is present only after `share --prompts`. */
const privateText = v.object({ commitment: v.nullable(digestText), text: v.optional(prose) });

const turn = v.object({
  ...work,
  conversation_id: id,
  agent: label,
  prompts: list(privateText, 1000),
  reply: v.nullable(privateText),
});

const run = v.object({
  ...work,
  state: label,
  decisions: list(v.object({ kind: label, status: label, question: prose, answer: v.nullable(prose) }), 1000),
  open_findings: list(v.object({ location: prose, summary: prose }), 1000),
});

/** A check that `share` ran itself, on the subject's tree. Only these can satisfy a policy. */
const check = v.object({
  name: label,
  /** Both are null if it is required but has no command, so that it was not run. */
  command: v.nullable(list(prose, 1000)),
  directory: v.nullable(text(MAX_PATH)),
  status: v.picklist(["passed", "failed", "stale", "unknown", "missing"]),
  required: v.boolean(),
  exit_code: v.nullable(whole),
  ran_at: v.nullable(instant),
});

/** The latest run of a check that an agent could have influenced. Its command is not told. */
const otherCheck = v.object({
  name: label,
  basis: v.picklist(["recorded", "witnessed", "reported"]),
  status: label,
});

export const evidenceStatement = v.object({
  _type: v.literal(STATEMENT_TYPE),
  predicateType: v.literal(EVIDENCE_TYPE),
  /** The tree without `.slipway/changes/`, so that committing the evidence there does not change it. */
  subject: v.strictTuple([v.object({ name: label, digest: v.object({ gitTree: gitId }) })]),
  predicate: v.object({
    /** Of one signer's statements about a tree, the latest counts. */
    created_at: instant,
    /** Null in a shallow clone. */
    repository: v.object({ root_commits: v.nullable(list(gitId, 1000)) }),
    /** Git's `user.email` where it was made. Only the signature says who the signer is. */
    person: v.nullable(label),
    /** `base` is the merge base, which outlives a squash. `head` may not. */
    range: v.object({ base: gitId, head: gitId, branch: v.nullable(label), commits: whole }),
    checks: list(check, 1000),
    other_checks: list(otherCheck, 1000),
    files: list(file),
    /** Oldest first: the turns that wrote lines, and those that only add to the cost. */
    turns: list(turn),
    runs: list(run, 1000),
    /** The sum of each turn's and Run's share. `complete` is false if that is known to leave something out. */
    cost: v.object({
      usd: v.nullable(between(0, 1e12)),
      complete: v.boolean(),
      unpriced_models: list(modelName, 1000),
    }),
    /** What was not recorded or could not be read, and how often. */
    gaps: list(v.object({ reason: label, count: whole }), 1000),
  }),
});

export type EvidenceStatement = v.InferOutput<typeof evidenceStatement>;
export type Evidence = EvidenceStatement["predicate"];
export type EvidenceFile = v.InferOutput<typeof file>;
export type EvidenceTurn = v.InferOutput<typeof turn>;
export type EvidenceRun = v.InferOutput<typeof run>;
export type EvidenceUsage = v.InferOutput<typeof usage>;
export type EvidenceCheck = v.InferOutput<typeof check>;

/** Throws an `AttestationError`. The caller has held the text to `MAX_ATTESTATION`, and checks the signatures. */
export const parseEvidence = (json: string): Signed<EvidenceStatement> =>
  parseSigned(evidenceStatement, json);
