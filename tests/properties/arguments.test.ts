import { expect, test } from "bun:test";
import * as fc from "fast-check";
import redact from "../../src/cli/commands/redact.ts";
import { findCommand, parseArgs } from "../../src/cli/parse.ts";
import { shellCommand } from "../../src/cli/prose/next.ts";
import { SlipwayError } from "../../src/protocol/errors.ts";
import { forAll } from "../support/properties.ts";

const ARGS = {
  goal: { type: "positional", required: false },
  text: { type: "string" },
  tag: { type: "string", multiple: true },
  json: { type: "boolean" },
};

const AWKWARD = [
  "",
  "-",
  "--",
  "-h",
  "--json",
  "--text",
  "--tag=",
  "a=b=c",
  "=\n",
  "__proto__",
  "--constructor",
];
const word = fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ unit: "binary" }));

test("any text is a value, in either spelling, wherever its flag stands", () =>
  forAll(
    [word, word, fc.array(word), fc.boolean(), fc.boolean(), fc.nat(), fc.nat()],
    (goal, text, tag, json, isInline, textAt, jsonAt) => {
      const flag = (name, value) => (isInline ? [`--${name}=${value}`] : [`--${name}`, value]);
      const flags = tag.map((each) => flag("tag", each));
      flags.splice(textAt % (flags.length + 1), 0, flag("text", text));
      if (json) flags.splice(jsonAt % (flags.length + 1), 0, ["--json"]);
      expect(parseArgs([...flags.flat(), "--", goal], ARGS)).toEqual({ goal, text, tag, json });
    },
  ));

test("no unknown flag or surplus word is passed over", () =>
  forAll([word, word], (goal, other) => {
    expect(() => parseArgs(["--", goal, other], ARGS)).toThrow("Unexpected argument");
    expect(() => parseArgs([`--x${other}`, "--", goal], ARGS)).toThrow("Unknown flag");
  }));

test("any words give a result or a usage error", () => {
  const command = fc.constantFrom("protocol", "submit", "run", "--root", "--root=.", "constructor");
  return forAll(
    [fc.array(fc.oneof(word, command), { maxLength: 5 })],
    (words) => {
      try {
        const { path, rest } = findCommand(words);
        expect([...path, ...rest].sort()).toEqual(words.toSorted());
        parseArgs(rest, ARGS);
      } catch (error) {
        if (!(error instanceof SlipwayError)) throw error;
        expect([error.code, error.exitCode]).toEqual(["invalid_usage", 2]);
      }
    },
    2000,
  );
});

test("a command that is printed for a person means the same words to the shell", () => {
  const hostile = fc.string({ unit: fc.constantFrom(..."a é'\"\\$`!*?~#&;|<>(){}[]=\n\t\x1b\u202e") });
  return forAll(
    [fc.array(hostile, { minLength: 20, maxLength: 20 })],
    (words) => {
      const script = shellCommand(["printf", "%s\\0", ...words]);
      const { stdout } = Bun.spawnSync(["bash", "-c", script], {
        env: { ...process.env, LC_ALL: "C.UTF-8" },
      });
      expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
    },
    20,
  );
});

test("a surplus word gets the hint that fits, and one that may be a secret is not repeated", () => {
  const command = { type: "positional", required: false, multiple: true, afterDashes: true };
  expect(() => parseArgs(["npm", "test"], { command })).toThrow("Put -- before the command.");
  expect(() => parseArgs(["two", "words"], ARGS)).toThrow("needs quotes");
  expect(() => parseArgs(["a-run", "hunter2"], redact.args)).toThrow(/^(?!.*hunter2).*--secret-stdin/);
});
