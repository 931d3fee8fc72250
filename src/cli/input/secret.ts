// The secret to redact. It is never an argument, which shell history and `ps` would keep.
import { isUtf8 } from "node:buffer";
import { readInput } from "../../platform/read-input.ts";
import { isTerminal, STDIN } from "../../platform/stdio.ts";
import { refusalsOf } from "../../protocol/errors.ts";
import { describeEncoding } from "../../protocol/text.ts";
import { KnownSecret, MAX_SECRET, MIN_SECRET } from "../../secrets/known-secret.ts";

type Code = "secret_required" | "secret_mode_conflict" | "secret_unavailable" | "invalid_secret";

const refuse = (code: Code, problem: string) => refusalsOf<Code>().usageError(code, `The secret ${problem}.`);

const WAYS = "is missing. Pipe it in, or name a file with --secret-file";

/** With neither flag, it is whatever is piped in. */
export function readSecret(file: string | undefined, stdin: boolean): KnownSecret {
  if (file !== undefined && stdin)
    throw refuse("secret_mode_conflict", "must come from one place: a file or standard input");
  if (file === undefined && !stdin && isTerminal(STDIN)) throw refuse("secret_required", WAYS);

  const bytes = readInput(file ?? STDIN, MAX_SECRET, (problem) => refuse("secret_unavailable", problem));
  if (!bytes) throw refuse("invalid_secret", `is over the limit of ${MAX_SECRET} bytes`);
  if (!isUtf8(bytes) || bytes.includes(0)) throw refuse("invalid_secret", describeEncoding(bytes));
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === "") throw refuse("secret_required", file === undefined ? WAYS : "file is blank");
  const secret = new KnownSecret(text);
  if (secret.isEmpty) throw refuse("invalid_secret", `needs a line of at least ${MIN_SECRET} characters`);
  return secret;
}
