// Nothing that has failed, or that a Run knows, goes unmentioned to whoever takes it up.
import { expect, test } from "bun:test";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import * as fc from "fast-check";
import { historyFromBytes } from "../../src/engine/scan-history.ts";
import { unmetChecks } from "../../src/run/unresolved.ts";
import { recap } from "../../src/run/views/handover.ts";
import { fitSections, fitSectionsUncut, sectionsText } from "../../src/run/views/sections.ts";
import { implementing } from "../audit/support.ts";
import { outcomeFor, suggesting } from "../support/outcomes.ts";
import { forAll } from "../support/properties.ts";
import { Sandbox } from "../support/sandbox.ts";

const config = {
  checks: { test: ["test", "-f", "fixed"], lint: ["true"], types: ["true"] },
  required_checks: ["test", "lint", "types"],
};
const UNMET = ["test is failed: exited 1", "lint is stale", "types is missing"];
const FINDING = "a.txt:1: quotes are not escaped";
const REMARKS = ["A cell may hold one", "Not tried with Excel", "Importers differ", "The locale is unset"];
const KNOWN = [FINDING, ...REMARKS, "Commas or semicolons?", "Semicolons, please", "Dates are UTC"];

const lacking = (text, parts) => parts.filter((part) => !text.includes(part));
const briefOf = (box, id) => box.status(id).current_action.brief;

/** A Run at its Summarize, with some of everything. `replies` are those since its checks ran. */
function reviewed() {
  const { box, id } = implementing({ config, flags: ["--budget", "20"] });
  box.ok(["ask", "Commas or semicolons?", "--observation", "Importers differ"]);
  box.ok(["answer", "Semicolons, please"]);
  box.ok(["ask", "--environment", "No locale", "--observation", "The locale is unset"]);
  box.ok(["resume"]);
  box.ok(["done", "-m", "Go on", "--then", "implement"]);
  box.ok(["check", "--name", "lint"]);
  box.write("a.txt", "a");
  box.slipway(["check", "--name", "test"]);
  const remarks = ["--uncertainty", "Not tried with Excel", "--known-issue", "Dates are UTC"];
  const replies = [
    box.ok(["done", "-m", "Added it", ...remarks, "--activity", "test:0:types"]).stdout,
    box.ok(["done", "-m", "One problem", "--finding", `${FINDING}\nA cell may hold one`]).stdout,
  ];
  return { box, id, replies };
}

test("replies, briefs, status and the summary name each unmet check and open finding", () => {
  const { box, id, replies } = reviewed();
  const [review, summarize] = box.status(id).actions.slice(-2);
  for (const text of [replies[0], review.action.brief]) expect(lacking(text, UNMET)).toEqual([]);
  expect(box.ok(["status"]).stdout).toContain("[test failed, lint stale, types missing, 1 open finding]");
  const texts = [replies[1], summarize.action.brief, box.ok(["status", id]).stdout];
  texts.push(box.ok(["done", "-m", "Summed up"]).stdout);
  // An ended Run is held against its own last tree.
  box.write("later.txt", "");
  texts.push(box.status(id).summary, box.ok(["status", id]).stdout);
  for (const text of texts) expect(lacking(text, [...UNMET, FINDING])).toEqual([]);
});

test("status says how the checks stand now, and the issued Action stays as it was", () => {
  const { box, id } = reviewed();
  const issued = box.status(id).current_action;
  box.write("fixed", "");
  expect(box.ok(["status", id]).stdout).toContain("test is stale: exited 1, but on another tree");
  box.ok(["check", "--allow-checks"]);
  expect(box.ok(["status", id]).stdout).not.toContain("Check ");
  expect(box.status(id).current_action).toEqual(issued);
  expect(box.ok(["done", "-m", "Summed up"]).stdout).not.toContain("Required checks");
});

test("a resume, a fork of any depth and a recap get all that was known", () => {
  const { box, id } = reviewed();
  const { run } = historyFromBytes(readFileSync(box.runPath(id, "journal.jsonl"))).history;
  const alone = recap(run, unmetChecks(run, null));
  expect(lacking(alone, [...KNOWN, "Add a CSV export", "summarize", "Certify nothing"])).toEqual([]);

  box.ok(["stop"]);
  const { stdout } = box.ok(["resume"]);
  expect(lacking(stdout, [...UNMET, ...KNOWN])).toEqual([]);
  expect(stdout.split(FINDING)).toHaveLength(2);
  expect(lacking(briefOf(box, id), [...UNMET, FINDING, ...REMARKS])).toEqual([]);

  const forked = box.ok(["fork", id, "--slug", "child"]).stdout;
  expect(lacking(forked, [...KNOWN, "test is missing", "last ran them: test (exited 1)."])).toEqual([]);
  expect(lacking(briefOf(box, "child"), [FINDING, ...REMARKS])).toEqual([]);
  expect(lacking(box.ok(["fork", "child"]).stdout, KNOWN)).toEqual([]);
});

test("only a completed Review closes a finding", () => {
  const { box, id } = reviewed();
  const review = (...command) => {
    box.ok(["stop"]);
    box.ok(["resume"]);
    expect(box.ok(["done", "-m", "Looked"]).stdout).toContain("Report again each open finding");
    const shown = [box.ok(command).stdout, briefOf(box, id)];
    const summary = box.ok(["attest", id, "--markdown"]).stdout.replaceAll("`", "");
    return [...shown, summary].map((text) => text.includes(FINDING));
  };
  expect(review("skip")).toEqual([true, true, true]);
  expect(review("done", "-m", "Out of time", "--partial")).toEqual([true, true, true]);
  expect(review("done", "-m", "Mended")).toEqual([false, false, false]);
});

test("huge reports crowd out nothing, and neither a brief nor an Action outgrows its limit", () => {
  const box = new Sandbox();
  const many = (word) => Array.from({ length: 300 }, (_, i) => `${word} ${i} ${"é".repeat(500)}`);
  let state = box.ok(["run", "--goal-stdin", "--json"], { input: "goal ".repeat(51_800) }).json;
  state = box.submit(state, { observations: many("seen"), ...suggesting("implement") });
  box.write("a.txt", "a");
  state = box.submit(state, { known_issues: ["Dates are UTC"] });
  const findings = many("found").map((summary) => ({ location: "a.txt", summary, detail: "More." }));
  const { review } = outcomeFor(state);
  state = box.submit(state, { review: { ...review, result: "findings_reported", findings } });
  expect(state.action.brief).toMatch(/Open findings:[\s\S]*\[\d+ more; see slipway show\]/);

  box.ok(["stop"]);
  const { stdout } = box.ok(["resume"]);
  expect(lacking(stdout, ["found 0 ", "seen 299 ", "Dates are UTC", "more; see"])).toEqual([]);
  expect(Buffer.byteLength(stdout)).toBeLessThan(259_000 + 170 * 1024);
  expect(Buffer.byteLength(briefOf(box, state.run_id))).toBeLessThanOrEqual(8192);
});

test("sections keep to their size, and account for every entry", () => {
  const item = fc.tuple(fc.string({ unit: "grapheme", minLength: 1 }), fc.nat(300));
  const lists = fc.array(fc.array(item, { maxLength: 30 }), { maxLength: 8 });
  forAll([lists, fc.integer({ min: 1024, max: 20_000 })], (drawn, limit) => {
    const sections = drawn
      .filter((items) => items.length > 0)
      .map((items) => ({ heading: "H", label: "L", items: items.map(([text, n]) => `x${text.repeat(n)}`) }));
    for (const fit of [fitSections, fitSectionsUncut]) {
      const fitted = fit(sections, limit);
      expect(Buffer.byteLength(sectionsText(fitted))).toBeLessThanOrEqual(limit);
      const counts = fitted.map(
        ({ text }) => (text.match(/^- x/gm)?.length ?? 0) + Number(/^- \[(\d+) more/m.exec(text)?.[1] ?? 0),
      );
      expect(counts).toEqual(sections.map(({ items }) => items.length));
    }
  });
});

test.skipIf(process.platform === "win32")("a step reads the tree only for a required check that ran", () => {
  const treesRead = (config) => {
    const { box } = implementing({ config });
    box.write("a.txt", "a");
    box.ok(["check", "--name", "lint"]);
    const log = box.input("git.log", "");
    const spy = box.input("git", `#!/bin/sh\necho "$*" >> '${log}'\nexec '${Bun.which("git")}' "$@"\n`);
    chmodSync(spy, 0o755);
    const env = { PATH: dirname(spy) + delimiter + process.env.PATH };
    for (const summary of ["Added it", "Fine"]) box.ok(["done", "-m", summary], { env });
    return readFileSync(log, "utf8").split("write-tree").length - 1;
  };
  expect([{ checks: config.checks }, config].map(treesRead)).toEqual([0, 2]);
});
