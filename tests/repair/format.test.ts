// docs/journal.md is the format: it names all that is stored, and a verifier written from it agrees with ours.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { conversationEvent } from "../../src/conversation/events.ts";
import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { freeText, freeTextList } from "../../src/protocol/fields.ts";
import { isRepairEvent } from "../../src/protocol/repair-events.ts";
import { runEvent } from "../../src/run/events.ts";
import { sourceFlags } from "../support/envelopes.ts";
import { PROJECT, Sandbox } from "../support/sandbox.ts";
import { expectVerified, journalPath, redact, runFiles, runMentioning, SECRET } from "./runs.ts";
import { framed, verifyJournal, verifyLine } from "./verifier.ts";

const PAGE = readFileSync(join(PROJECT, "docs/journal.md"), "utf8");
const [EVENTS, SHAPES] = PAGE.slice(PAGE.indexOf("\n## Events")).split("\n### Shapes");

const inner = (schema) => (schema.wrapped ? inner(schema.wrapped) : schema);

/** A field as the page spells it, with its marks. */
function spelling(key, schema) {
  const isText = [freeText, freeTextList].includes(inner(schema));
  return `\`${key}\`${isText ? "†" : ""}${schema.type === "optional" ? "?" : ""}`;
}

function fieldsOf(schema, depth = Number.POSITIVE_INFINITY) {
  const { entries = {}, item } = inner(schema);
  if (item) return fieldsOf(item, depth);
  return Object.entries(entries).flatMap(([key, field]) => [
    spelling(key, field),
    ...(depth > 1 ? fieldsOf(field, depth - 1) : []),
  ]);
}

const spelledIn = (text) => new Set(text.match(/`\w+`†?\??/g));

const [OWN_EVENTS, OWN_SHAPES] = PAGE.slice(
  PAGE.indexOf("\n### A conversation's events"),
  PAGE.indexOf("\n## Memory"),
)
  .replaceAll("*Moment*", "`turn`, `subagent`?, `at`?")
  .split("\n| Shape |");
const ownEvents = conversationEvent.options.filter(
  ({ entries }) => !isRepairEvent({ type: entries.type.literal }),
);

test.each([
  ["a Run", runEvent.options, EVENTS, SHAPES],
  ["a conversation", ownEvents, OWN_EVENTS, OWN_SHAPES + SHAPES],
])("the page has every event and field of %s, and marks exactly the texts", (_, events, table, shapes) => {
  const rows = new Map([...table.matchAll(/^\| `(\w+)` \|.*/gm)].map(([row, type]) => [type, row]));
  expect([...rows.keys()].sort()).toEqual(events.map(({ entries }) => entries.type.literal).sort());
  for (const event of events) {
    const type = event.entries.type.literal;
    const lacking = (fields, text) =>
      fields.filter((field) => field !== "`type`" && !spelledIn(text).has(field));
    const row = rows.get(type);
    expect({
      [type]: [...lacking(fieldsOf(event, 1), row), ...lacking(fieldsOf(event), row + shapes)],
    }).toEqual({
      [type]: [],
    });
  }
});

test("no event has a key that the frame of a line relies on being absent", () => {
  const keys = [...runEvent.options, ...ownEvents].flatMap((event) => fieldsOf(event));
  expect(keys.filter((key) => /^`(texts|\$text)`/.test(key))).toEqual([]);
});

test("the page's example verifies", () => {
  const line = /^\{"hash":"sha256.*/m.exec(PAGE)[0];
  expect(verifyLine(line, 2, `sha256:${"a".repeat(64)}`).missing).toEqual([]);
});

test("materials are named as the page says", () => {
  const box = new Sandbox();
  const { run_id } = box.start("Export orders", ...sourceFlags(box));
  const materials = Object.entries(runFiles(box, run_id)).filter(([name]) => name.startsWith("materials"));
  expect(materials).toHaveLength(5);
  for (const [name, content] of materials) {
    expect(framed(Buffer.from("slipway-material/v1"), Buffer.from(content))).toBe(
      `sha256:${name.slice(-64)}`,
    );
  }
});

test("both verifiers accept a redacted journal, and refuse it with any one byte changed", () => {
  const box = new Sandbox();
  const { run_id } = runMentioning(box, `${SECRET} 日本語 "\\`);
  redact(box, run_id);
  expectVerified(box, run_id);
  const journal = readFileSync(journalPath(box, run_id));
  const { head } = historyFromBytes(journal).history.journal;
  expect(verifyJournal(journal)).toEqual(head);

  const accepted = [];
  // A step that shares no factor with the lengths of digests reaches every kind of place.
  for (let at = 0; at < journal.length; at += 7) {
    const changed = Buffer.from(journal);
    changed[at] ^= 1;
    expect(() => verifyJournal(changed, head)).toThrow();
    if (!historyFromBytes(changed).damage) accepted.push(at);
  }
  expect(accepted).toEqual([]);
});
