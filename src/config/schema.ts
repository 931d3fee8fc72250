// The configuration file's contents, and what is said about a wrong one.
import * as v from "valibot";
import { CHECK_NAME_RULE, isCheckName, MAX_CHECK_TIMEOUT_SEC } from "../protocol/limits.ts";

const MAX_CHECKS = 100;

const COMMAND = 'must be a command, such as "npm test" or ["npm", "test"]';
const TIMEOUT = `must be a whole number of seconds from 1 to ${MAX_CHECK_TIMEOUT_SEC}`;
const CAP = "must be a whole number of MiB, at least 1";
const NAMES = "must be a list of check names";

/** What only a shell would understand: quotes, operators, patterns, variables. */
const SHELL_SYNTAX = /["'`$&|;<>()*?[\]{}\\\n]|(^|\s)[#~]|^\s*\w+=/;

const words = v.pipe(
  v.array(v.pipe(v.string("must be a string"), v.excludes("\0", "must not hold a NUL")), COMMAND),
  v.check((argv) => Boolean(argv[0]), "must name a program"),
);

const commandLine = v.pipe(
  v.string(),
  v.check(
    (line) => !SHELL_SYNTAX.test(line),
    'holds shell syntax, but no shell runs it. Write a list of arguments, or ["sh", "-c", "…"]',
  ),
  v.transform((line) => line.trim().split(/\s+/)),
  words,
);

const command = v.lazy((input) => (typeof input === "string" ? commandLine : words));

const isObject = (input: unknown): input is Record<string, unknown> =>
  typeof input === "object" && input !== null && !Array.isArray(input);

function keys<const Entries extends v.ObjectEntries>(entries: Entries) {
  const known = Object.keys(entries).join(", ");
  return v.pipe(
    v.custom<Record<string, unknown>>(isObject, "must be an object"),
    v.strictObject(entries, ({ expected }) =>
      expected === "never" ? `is not a known key. The keys are ${known}` : "is missing",
    ),
  );
}

const fullCheck = keys({
  command,
  timeout: v.optional(
    v.pipe(v.number(TIMEOUT), v.minValue(1, TIMEOUT), v.maxValue(MAX_CHECK_TIMEOUT_SEC, TIMEOUT)),
  ),
});

const bareCheck = v.pipe(
  command,
  v.transform((argv): v.InferOutput<typeof fullCheck> => ({ command: argv })),
);

const checkName = v.pipe(v.string(NAMES), v.check(isCheckName, `is not a check name: ${CHECK_NAME_RULE}`));
const toggle = v.optional(v.boolean("must be true or false"));

export const config = keys({
  checks: v.optional(
    v.pipe(
      v.custom<Record<string, unknown>>(isObject, "must be an object of names and commands"),
      // A map, since valibot's record would silently drop a check named "constructor".
      v.transform((checks) => new Map(Object.entries(checks))),
      v.map(
        checkName,
        v.lazy((input) => (isObject(input) ? fullCheck : bareCheck)),
      ),
      v.maxSize(MAX_CHECKS, `must not have more than ${MAX_CHECKS} checks`),
    ),
  ),
  required_checks: v.optional(
    v.pipe(v.array(checkName, NAMES), v.maxLength(MAX_CHECKS, `must not have more than ${MAX_CHECKS} names`)),
  ),
  track_usage: toggle,
  checkpoint: toggle,
  snapshot_cap_mib: v.optional(v.pipe(v.number(CAP), v.safeInteger(CAP), v.minValue(1, CAP))),
});

export type Config = v.InferOutput<typeof config>;
