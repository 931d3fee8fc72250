// Anyone can seal a journal, so a chain that verifies says nothing about its numbers and times.
import { beforeAll, expect, test } from "bun:test";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { digest } from "../../src/protocol/digest.ts";
import { eventfulRun } from "./support.ts";

const NONSENSE = /NaN|Infinity|Invalid Date|\de\+\d/;
const TIMES = ["at", "started_at"];
/** These say how to read the rest. */
const FRAMING = ["format", "sequence", "items", "version"];

let [box, id, lines] = [];

beforeAll(() => {
  ({ box, id } = eventfulRun());
  lines = readFileSync(box.runPath(id, "journal.jsonl"), "utf8").trimEnd().split("\n");
});

/** The journal with each sealed field passed through `edit`, and a new chain. */
function resealed(edit) {
  let previous = null;
  const forged = lines.map((line) => {
    const { hash, sealed } = JSON.parse(line);
    const text = JSON.stringify({ ...sealed, previous }, (key, value) =>
      FRAMING.includes(key) ? value : edit(key, value),
    );
    previous = digest(text);
    return `${line.replace(hash, previous).replace(JSON.stringify(sealed), () => text)}\n`;
  });
  return Buffer.from(forged.join(""));
}

/** Puts `journal` in the store, and returns what the reports make of it. */
function reportsOf(journal) {
  writeFileSync(box.runPath(id, "journal.jsonl"), journal);
  rmSync(box.runPath(id, "run.json"), { force: true });
  const page = join(box.base, "page.html");
  const pages = ["show", "stats"].map((command) => {
    rmSync(page, { force: true });
    box.slipway([command, "--html", page]);
    return readFileSync(page, "utf8");
  });
  const commands = [["show"], ["stats"], ["usage", id], ["status"], ["why", "src"], ["attest", "--markdown"]];
  return [
    ...pages,
    ...commands.map((args) => box.slipway(args)).map(({ stdout, stderr }) => stdout + stderr),
  ];
}

const nonsenseIn = (reports) =>
  reports.flatMap((report) => report.split("\n").filter((line) => NONSENSE.test(line)));

test("a time that is none, or a number that could overflow, is damage in whichever field it stands", () => {
  expect(historyFromBytes(resealed((_, value) => value)).damage).toBeUndefined();
  const numbers = new Set();
  resealed((key, value) => {
    if (typeof value === "number") numbers.add(key);
    return value;
  });
  const isAccepted = (field, forged) =>
    !historyFromBytes(resealed((key, value) => (key === field && typeof value !== "object" ? forged : value)))
      .damage;
  const accepted = (fields, forged) => [...fields].filter((field) => isAccepted(field, forged));

  expect(numbers.size).toBeGreaterThan(10);
  for (const forged of [JSON.rawJSON("1e999"), JSON.rawJSON("-1e999"), "NaN"])
    expect(accepted(numbers, forged)).toEqual([]);
  // These are only ever printed.
  expect(accepted(numbers, 1e308).sort()).toEqual([
    "attempts",
    "comment_database_id",
    "issue_number",
    "size",
  ]);
  expect(accepted([...TIMES, "modified_unix_nano"], "soon")).toEqual([]);
});

test.each([
  ["started_at", "soon"],
  ["duration_ms", JSON.rawJSON("1e999")],
  ["input", 1e308],
])("reports name the line of a forged %s, and compute nothing from it", (field, forged) => {
  const reports = reportsOf(resealed((key, value) => (key === field ? forged : value)));
  expect(nonsenseIn(reports)).toEqual([]);
  expect(reports[0]).toContain(`has a malformed event at ${field}`);
});

test.each([Number.MAX_SAFE_INTEGER, -Number.MAX_SAFE_INTEGER, 0])(
  "reports stay finite when every number is %d, and the times leap between the ends of the calendar",
  (extreme) => {
    let sign = Math.sign(extreme);
    const journal = resealed((key, value) => {
      if (!TIMES.includes(key)) return typeof value === "number" ? extreme : value;
      sign = -sign;
      return new Date(sign * 8.64e15).toISOString();
    });
    expect(historyFromBytes(journal).damage).toBeUndefined();
    expect(nonsenseIn(reportsOf(journal))).toEqual([]);
  },
);

test("the diagnostic log passes over such an entry", () => {
  writeFileSync(
    box.runPath(id, "journal.jsonl"),
    resealed((_, value) => value),
  );
  const entry = { at: "2026-01-02T03:04:05Z", argv: ["git"], duration_ms: 1, exit_code: 0, error: null };
  const entries = [entry, { ...entry, at: "soon" }, { ...entry, duration_ms: JSON.rawJSON("1e999") }];
  writeFileSync(box.runPath(id, "log.jsonl"), entries.map((each) => JSON.stringify(each)).join("\n"));
  expect(box.ok(["log", id, "--json"]).json.entries).toEqual([entry]);
});
