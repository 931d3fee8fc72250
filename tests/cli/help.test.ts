import { expect, test } from "bun:test";
import { allArgs } from "../../src/cli/command.ts";
import { findCommand, parseArgs } from "../../src/cli/parse.ts";
import { everyCommand } from "../../src/cli/registry.ts";
import { Sandbox } from "../support/sandbox.ts";

const commands = await everyCommand();
const wordsOf = (line) =>
  [...line.split(/ [|<>] /)[0].matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map((m) => m[1] ?? m[2] ?? m[3]);

test.each(commands.map(({ path, command }) => [path.join(" "), command]))(
  "the help of %s has examples, and they parse",
  (name, command) => {
    const { stdout } = new Sandbox({ commit: false }).ok([...name.split(" "), "--help"]);
    for (const example of command.examples) {
      expect(stdout).toContain(`\n  slipway ${example}\n`);
      const { path, rest } = findCommand(wordsOf(example));
      const named = commands.find((each) => each.path.join(" ") === path.join(" "));
      expect(parseArgs(rest, allArgs(named.command))).toBeDefined();
    }
    expect(stdout).not.toContain("\x1b");
  },
);

test.each([
  [["stauts"], "Did you mean stats or status?"],
  [["version"], "Did you mean --version"],
  [["protocol", "sumbit"], "Did you mean submit?"],
  [["done", "--mesage", "x"], "Did you mean --message?"],
])("%j gets a suggestion", (args, suggestion) => {
  const { code, stderr } = new Sandbox().slipway(args);
  expect(code).toBe(2);
  expect(stderr).toContain(suggestion);
});

test("a word like no command gets none", () => {
  expect(new Sandbox().slipway(["frobnicate"]).error.message).not.toContain("Did you mean");
});
