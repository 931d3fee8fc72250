import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { LineTable } from "../../src/attribution/lines.ts";
import { ADDED, pairLines, UNDECIDED } from "../../src/attribution/pairing.ts";
import { forAll } from "../support/properties.ts";

const text = fc.string({ unit: fc.constantFrom("a", "b", "}", " ", "\n", "\n", "\r\n"), maxLength: 24 });

function pair(old, next) {
  const table = new LineTable();
  const [a, b] = [old, next].map((each) => table.read(Buffer.from(each)));
  return { table, a, b, ...pairLines(table, a, b) };
}

test("a version is read alike whatever was read before it", async () => {
  await forAll([text, text, fc.array(text, { maxLength: 4 })], (head, tail, middles) => {
    const table = new LineTable();
    for (const content of middles.map((middle) => head + middle + tail)) {
      const { ids, indents } = table.read(Buffer.from(content));
      const lines = content.match(/[^\n]*\n|[^\n]+/g) ?? [];
      expect(Array.from(ids, (id) => table.squeezed(id))).toEqual(
        lines.map((line) => line.replace(/\s/g, "")),
      );
      expect([...indents]).toEqual(lines.map((line) => Math.max(line.search(/\S/), 0)));
    }
  });
});

test("a line is paired only with text that it has, and a file with all of itself", async () => {
  await forAll([text, text], (old, next) => {
    const { table, a, b, sources, joinedUpTo } = pair(old, next);
    for (const [line, source] of sources.entries()) {
      if (source < 0) continue;
      const olds = a.ids.slice(source, (joinedUpTo.get(line) ?? source) + 1);
      expect(Array.from(olds, (id) => table.squeezed(id)).join("")).toContain(table.squeezed(b.ids[line]));
    }
    expect([...pair(old, old).sources]).toEqual([...a.ids.keys()]);
  });
});

test("a new block owns its opening comment and its closing brace", () => {
  const block = (name) => `/**\n * ${name}\n */\nfunction ${name}() {\n}\n\n`;
  const { sources } = pair(block("one") + block("two"), block("one") + block("added") + block("two"));
  expect([...sources]).toEqual([0, 1, 2, 3, 4, 5, ...Array(6).fill(ADDED), 6, 7, 8, 9, 10, 11]);
});

test("100,000 lines are paired in reverse order, and left undecided if they are all alike", () => {
  const lines = Array.from({ length: 100_000 }, (_, number) => `"package-${number}": "1.0.0",\n`);
  const reversed = pair(lines.join(""), lines.toReversed().join(""));
  expect(reversed.sources.every((source, line) => source === 99_999 - line)).toBe(true);

  const alike = (step) => lines.map((_, number) => `${(number * number * step) % 101}\n`).join("");
  expect(pair(alike(1), alike(4)).sources).toContain(UNDECIDED);
});
