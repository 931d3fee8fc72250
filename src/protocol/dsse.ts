// The DSSE envelope, in which an in-toto Statement travels with its signatures.
import * as v from "valibot";
import { describeIssue } from "./fields.ts";
import { clip, escapeControls, isBlank } from "./text.ts";

export const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const MAX_ATTESTATION = 8 * 1024 * 1024;
/** A limit, because verifying each signature starts processes. */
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

/** DSSE allows both base64 alphabets. `Buffer` ignores stray characters and spare bits, so check by encoding again. */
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

export const gitId = v.pipe(v.string(), v.regex(/^(?:[0-9a-f]{40}|[0-9a-f]{64})$/, "is not a Git ID"));

export interface Signed<Content> {
  claims: Content;
  /** What the signatures are over. */
  message: Buffer;
  signatures: Buffer[];
}

/** Its message is the rest of a sentence about the file. */
export class AttestationError extends Error {}

/** A Statement, bare or in its envelope. No signature is checked here. */
export function parseSigned<Schema extends v.GenericSchema>(
  statement: Schema,
  text: string,
): Signed<v.InferOutput<Schema>> {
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
