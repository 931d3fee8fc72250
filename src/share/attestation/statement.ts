// The format of an attestation: an in-toto Statement about a Run, bare or in a DSSE envelope with its
// signatures. Pure. docs/attestations.md describes each field.

import * as v from "valibot";
import { createSha256 } from "../../platform/sha256.ts";
import { digestOf } from "../../protocol/digest.ts";
import { describeIssue, digestText, RUN_ID_PATTERN } from "../../protocol/fields.ts";
import { clip, escapeControls, isBlank } from "../../protocol/text.ts";
import { type CheckRow, checkReport } from "../../reports/checks.ts";
import { decisionsOf } from "../../reports/decisions.ts";
import { isAction, timelineOf } from "../../reports/timeline.ts";
import { costOf, priceSources, subtotalsBy } from "../../reports/usage/cost.ts";
import { ledgerOf } from "../../reports/usage/ledger.ts";
import type { Prices } from "../../reports/usage/prices.ts";
import type { Tree } from "../../run/events/audit.ts";
import type { RunEvent } from "../../run/events.ts";
import type { Run } from "../../run/run.ts";
import type { Journal } from "../../store/journal.ts";
import { textsOf } from "../../store/record.ts";

const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:slipway:run:v1";

/** All that a Statement is a function of. It has no time of its own, so the same facts give the same bytes. */
export interface StatementFacts {
  run: Run;
  journal: Journal<RunEvent>;
  tree: Tree;
  rootCommits: string[] | null;
  prices: Prices;
}

export type Statement = ReturnType<typeof statementOf>;

export function statementOf({ run, journal, tree, rootCommits, prices }: StatementFacts) {
  const commitment = commitmentsIn(journal);
  const checks = checkReport(run, tree);
  const steps = timelineOf(run, journal.records)
    .filter(isAction)
    .map(({ action_id, kind, status, result, at, ended_at }) => ({
      action_id,
      kind,
      status,
      result,
      started_at: at,
      ended_at,
      summary: commitment(action_id, "outcome.summary"),
      findings: run.steps.get(action_id)?.outcome?.review?.findings.length ?? null,
    }));
  const findings = steps.flatMap((step) => step.findings ?? []);
  return {
    _type: STATEMENT_TYPE,
    subject: [{ name: "tree", digest: { gitTree: tree.id } }] as const,
    predicateType: PREDICATE_TYPE,
    predicate: {
      repository: { root_commits: rootCommits },
      run: {
        id: run.id,
        state: run.state,
        created_at: run.createdAt,
        parent_run_id: run.parentId ?? null,
      },
      journal: { ...journal.head, sha256: journalDigest(journal.records) },
      nested_edits: tree.nested,
      request: { goal: commitment(run.id, "goal") },
      steps,
      decisions: decisionsOf(run, journal.records).map(({ kind, status, at, action_id, inherited }) => ({
        kind,
        status,
        at,
        action_id,
        inherited,
        question: commitment(action_id, "outcome.pause.question"),
        answer: commitment(action_id, inherited ? "answer.text" : "text"),
      })),
      findings: {
        total: findings.length > 0 ? findings.reduce((sum, count) => sum + count) : null,
        last_review: findings.at(-1) ?? null,
      },
      checks: checks.rows.map(checkOf),
      passes_checks: checks.passes,
      usage: usageOf(run, prices),
    },
  };
}

/** The SHA-256 of a journal's file. */
export function journalDigest(records: Journal<RunEvent>["records"]): string {
  const hasher = createSha256();
  for (const { line } of records) hasher.update(line);
  return digestOf(hasher);
}

export const checkOf = ({ name, status, required, argv, observed }: CheckRow) => ({
  name,
  command: argv,
  directory: observed?.directory ?? null,
  status,
  required,
  exit_code: observed?.exit_code ?? null,
});

function usageOf(run: Run, prices: Prices) {
  const ledger = ledgerOf(run);
  return {
    ...costOf(ledger, prices),
    models: subtotalsBy(ledger.entries, prices, ({ model, basis }) => ({ model, basis })),
    price_sources: priceSources(ledger.entries, prices),
  };
}

/** Finds a text's commitment by the Run or Action that it belongs to, and its field in the event. */
function commitmentsIn({
  records,
}: Journal<RunEvent>): (owner: string | null, field: string) => string | null {
  const found = new Map<string, string>();
  for (const record of records) {
    for (const { event, path, commitment } of textsOf(record)) {
      const owner = ownerOf(record.events[event] as RunEvent);
      if (owner) found.set(`${owner} ${path.join(".")}`, commitment);
    }
  }
  return (owner, field) => (owner && found.get(`${owner} ${field}`)) || null;
}

function ownerOf(event: RunEvent): string | undefined {
  if (event.type === "run_started") return event.run_id;
  if (event.type === "answer_recorded") return event.action_id;
  return "outcome" in event ? event.outcome.action_id : undefined;
}

export const MAX_ATTESTATION = 8 * 1024 * 1024;
/** Each costs processes to verify. */
const MAX_SIGNATURES = 16;
const PAYLOAD_TYPE = "application/vnd.in-toto+json";

/** What is signed: DSSE's pre-authentication encoding, which binds the payload to its type. */
export const signedBytes = (payload: Buffer): Buffer =>
  Buffer.concat([Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `), payload]);

export const dsseEnvelope = (payload: Buffer, signature: Buffer) => ({
  payloadType: PAYLOAD_TYPE,
  payload: payload.toString("base64"),
  signatures: [{ sig: signature.toString("base64") }],
});

export type DsseEnvelope = ReturnType<typeof dsseEnvelope>;

/** DSSE allows both alphabets. `Buffer` passes over stray characters and spare bits, so the text must come back. */
function isBase64(text: string): boolean {
  const bytes = Buffer.from(text, "base64");
  const standard = bytes.toString("base64");
  return [standard, bytes.toString("base64url"), standard.replaceAll("+", "-").replaceAll("/", "_")].includes(
    text,
  );
}

const base64 = v.pipe(
  v.string(),
  v.check(isBase64, "is not base64"),
  v.transform((text) => Buffer.from(text, "base64")),
);

const envelope = v.object({
  payloadType: v.literal(PAYLOAD_TYPE),
  payload: base64,
  signatures: v.pipe(
    v.array(v.object({ sig: base64 })),
    v.maxLength(MAX_SIGNATURES, `has over ${MAX_SIGNATURES} entries`),
  ),
});

const gitId = v.pipe(v.string(), v.regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/, "is not a Git ID"));

/** Only what verification uses. in-toto has a reader pass over the fields that it does not know. */
const statement = v.object({
  _type: v.literal(STATEMENT_TYPE),
  predicateType: v.literal(PREDICATE_TYPE),
  subject: v.strictTuple([v.object({ digest: v.object({ gitTree: gitId }) })]),
  predicate: v.object({
    repository: v.object({ root_commits: v.nullable(v.array(gitId)) }),
    run: v.object({
      id: v.pipe(v.string(), v.regex(RUN_ID_PATTERN, "is not a Run's ID")),
      state: v.string(),
    }),
    journal: v.object({
      sequence: v.pipe(v.number(), v.integer("is not a line number"), v.minValue(1, "is not a line number")),
      hash: digestText,
      sha256: digestText,
    }),
    nested_edits: v.nullable(digestText),
    checks: v.array(
      v.object({
        name: v.string(),
        command: v.nullable(v.array(v.string())),
        directory: v.nullable(v.string()),
        status: v.string(),
        required: v.boolean(),
      }),
    ),
    passes_checks: v.boolean(),
  }),
});

export type Claims = v.InferOutput<typeof statement>;

export interface ParsedAttestation {
  claims: Claims;
  /** What the signatures are over. */
  message: Buffer;
  signatures: Buffer[];
}

/** Its message is the rest of a sentence about the file. */
export class AttestationError extends Error {}

export function parseAttestation(text: string): ParsedAttestation {
  if (isBlank(text)) throw new AttestationError("is empty");
  const json = parseJson(text, "is not JSON");
  if (!v.is(v.object({ payloadType: v.string() }), json))
    return { claims: parse(statement, json), message: signedBytes(Buffer.from(text)), signatures: [] };
  const { payload, signatures } = parse(envelope, json);
  return {
    claims: parse(statement, parseJson(payload.toString(), "has a payload that is not JSON")),
    message: signedBytes(payload),
    signatures: signatures.map(({ sig }) => sig),
  };
}

function parseJson(text: string, problem: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new AttestationError(`${problem}: ${escapeControls(clip((error as SyntaxError).message, 200))}`);
  }
}

function parse<Schema extends v.GenericSchema>(schema: Schema, json: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, json, { abortEarly: true });
  if (result.success) return result.output;
  throw new AttestationError(`is not one that this slipway can read: ${describeIssue(result.issues[0])}`);
}
