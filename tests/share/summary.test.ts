import { expect, test } from "bun:test";
import MarkdownIt from "markdown-it";
import { evidenceSummary } from "../../src/cli/prose/evidence-summary.ts";
import { parseEvidence } from "../../src/protocol/evidence.ts";
import { attentionOf } from "../../src/reports/attention.ts";
import { chargeTurns } from "../../src/reports/usage/charge.ts";

const ID = "a".repeat(40);
const AT = "2026-07-01T09:00:00.000Z";

const file = (path, fields) => ({
  ...{ path, old_path: null, status: "modified", blob: ID, added: [], context: [] },
  ...{ by_agent: true, checked_after: true, ...fields },
});
const check = (name, status, command = ["true"]) => ({
  name,
  status,
  command,
  required: true,
  directory: "",
  exit_code: 0,
  ran_at: AT,
});
const run = (fields) => ({
  ...{ id: "run", person: null, branch: null, started_at: AT, usage: [], share: 1, state: "ended" },
  ...{ decisions: [], open_findings: [], ...fields },
});
const statement = (fields) => ({
  _type: "https://in-toto.io/Statement/v1",
  predicateType: "urn:slipway:change:v1",
  subject: [{ name: "tree", digest: { gitTree: ID } }],
  predicate: {
    ...{ created_at: AT, repository: { root_commits: [ID] }, person: null },
    ...{
      range: { base: ID, head: ID, branch: null, commits: 1 },
      cost: { usd: null, complete: false, unpriced_models: [] },
    },
    ...{ checks: [], other_checks: [], files: [], turns: [], runs: [], gaps: [], ...fields },
  },
});

test("attention goes to failed checks, then safeguards, unchecked files and findings", () => {
  const items = attentionOf({
    checks: [check("lint", "passed", ["./scripts/lint"]), check("test", "stale")],
    files: [
      file("src/csv.ts", { checked_after: false }),
      file("src/gone.ts", { status: "deleted", checked_after: false }),
      file("tests/mine.ts", { by_agent: false, checked_after: false }),
      ...["src/latest.ts", "src/contest/entry.ts", "scripts/lint", "web/package.json"].map((path) =>
        file(path),
      ),
      ...[".github/workflows/ci.yml", "csv_test.go", "src/CsvTest.java"].map((path) => file(path)),
      file("csv.off", { old_path: "csv.spec.ts", status: "renamed" }),
    ],
    runs: [run({ open_findings: [{ location: "csv.ts:1", summary: "Quotes" }] })],
  });
  expect(items.map((item) => `${item.role ?? item.kind} ${item.name ?? item.path ?? item.location}`)).toEqual(
    [
      "check_not_passed test",
      "check_configuration scripts/lint",
      "check_configuration web/package.json",
      "ci .github/workflows/ci.yml",
      "test csv_test.go",
      "test src/CsvTest.java",
      "test csv.off",
      "file_unchecked src/csv.ts",
      "finding_open csv.ts:1",
    ],
  );
});

test("whatever the evidence holds, its summary fits in a comment and its texts stay text", () => {
  const text = "` </sub><img src=x> [link](https://example.invalid) @someone\n# Title ".repeat(30);
  const many = (make) => Array.from({ length: 500 }, (_, index) => make(`${index}${text}`));
  const markdown = evidenceSummary(
    statement({
      checks: [...many((name) => check(name, "failed")), ...many((name) => check(name, "passed", [name]))],
      files: many((name) => file(`tests/${name}`, { checked_after: false })),
      runs: many((each) =>
        run({ person: each, decisions: [{ status: each, question: each, answer: each }] }),
      ),
      gaps: many((reason) => ({ reason, count: 1 })),
    }),
  );
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
  expect(new MarkdownIt({ html: true, linkify: true }).render(markdown)).not.toMatch(
    /<(img|a|h1)\b|@someone/,
  );
});

test.each([
  [{ files: [file("../outside")] }, "is not a path in a repository"],
  [{ files: [file("/etc/passwd")] }, "is not a path in a repository"],
  [{ files: [file("a", { context: [{ start: 1, fingerprints: "abc" }] })] }, "is not a series of digests"],
  [{ person: "x".repeat(257) }, "is over 256 characters"],
  [{ created_at: "2026-07-01T09:00:00+0200" }, "is not a UTC time"],
  [{ runs: [run({ share: -1 })] }, "is under 0"],
])("a statement out of bounds is refused: %#", (fields, problem) => {
  expect(parseEvidence(JSON.stringify(statement())).claims).toEqual(statement());
  expect(() => parseEvidence(JSON.stringify(statement(fields)))).toThrow(problem);
});

test("a turn that left nothing goes with the one before it on its branch, or else with the next", () => {
  const version = (sha256) => sha256 && { sha256 };
  const turn = (id, branch, ...files) => ({
    id,
    place: { branch },
    changes: files.map(([path, before, after]) => ({
      origin: "agent",
      branch,
      files: [{ path, before: version(before), after: version(after) }],
    })),
  });
  const turns = [
    turn("plan", "one"),
    turn("write", "one", ["a", null, "1"], ["scratch", null, "1"]),
    turn("tidy", "one", ["scratch", "1", null]),
    turn("plan again", "two"),
    turn("write again", "two", ["b", null, "1"]),
  ];
  const chargedFor = (path) => {
    const own = ({ changes }) => new Set(changes.some(({ files }) => files[0].path === path) ? [path] : []);
    return Array.from(chargeTurns(turns, own), ([{ id }, share]) => `${id} ${share}`);
  };
  expect(chargedFor("a")).toEqual(["plan 1", "write 1", "tidy 1"]);
  expect(chargedFor("b")).toEqual(["plan again 1", "write again 1"]);
});
