import { expect, test as pureTest } from "bun:test";
import * as fc from "fast-check";
import { LineTable } from "../../src/attribution/lines.ts";
import { findAddedLines, fingerprintFile } from "../../src/attribution/shared-lines.ts";
import { SIGNER } from "../attest/support.ts";
import { forAll } from "../support/properties.ts";
import { testWith } from "../support/tools.ts";
import {
  authorsClone,
  edited,
  envelopeAt,
  evidenceRefs,
  freshClone,
  putRef,
  SIGNERS,
  share,
  signersOf,
} from "./support.ts";

const test = testWith("ssh-keygen");
const block = (name) =>
  `function ${name}(rows) {\n  const ${name}Text = render(rows);\n  return ${name}Text;\n}\n`;
const file = (...names) => names.map(block).join("");

/** The branch `csv` adds a function by each of two turns and one by hand, in three commits. Then `main` moves. */
async function pullRequest(...flags) {
  const box = authorsClone({ "a.js": file("head", "middle", "tail") });
  const step = (prompt, ...names) => box.turn("claude", prompt, ({ edit }) => edit("a.js", file(...names)));
  const csv = await step("Add CSV", "head", "middle", "csv", "tail");
  box.commit({});
  box.commit({ "a.js": file("head", "middle", "csv", "tail", "hand") });
  await box.turn("claude", "Look");
  const tsv = await step("Add TSV", "head", "middle", "csv", "tsv", "tail", "hand");
  box.commit({ "notes.md": "Exports are lossless.\n" });
  share(box, box.keys.author, ...flags);

  const forge = freshClone(box);
  forge.commit({ "a.js": file("moved", "head", "middle", "tail") });
  return { box, forge, csv, tsv };
}

/** A new clone, once the branch is deleted and its commits are gone. */
function afterMerge(box, forge) {
  forge.git("push", "--quiet", "origin", "HEAD:main", ":csv");
  const later = freshClone(box);
  later.ok(["fetch"]);
  expect(later.exec(["git", "cat-file", "-e", box.git("rev-parse", "HEAD")]).code).not.toBe(0);
  return later;
}

const blame = (clone) => clone.ok(["blame", "a.js", "--json"]).json;
/** One answer for each function, whose four lines must agree. */
const writers = (clone) =>
  Object.values(Object.groupBy(blame(clone).lines, ({ line }) => (line - 1) >> 2)).map((lines) =>
    [...new Set(lines.map(({ turn_id }) => turn_id ?? "-"))].join(" "),
  );

test("lines are found after a squash onto a moved base, and none that others wrote", async () => {
  const { box, forge, csv, tsv } = await pullRequest();
  forge.git("merge", "--quiet", "--squash", "origin/csv");
  forge.commit({});
  const later = afterMerge(box, forge);
  expect(writers(later)).toEqual(["-", "-", "-", csv, tsv, "-", "-"]);
  const signer = { name: SIGNER, key: expect.stringMatching(/^SHA256:/), allowed: true };
  expect(blame(later).lines[12]).toMatchObject({ origin: "agent", basis: "edit", source: "shared", signer });
  expect(later.ok(["blame", "a.js"]).stdout).toContain(
    `from evidence shared by the allowed signer ${SIGNER}.`,
  );
  const shared = [
    {
      signer,
      checks: [{ name: "test", status: "passed" }],
      turns: [{ id: csv, agent: "claude", prompt: null }],
    },
  ];
  expect(later.ok(["why", "a.js:14", "--json"]).json).toMatchObject({
    line: { source: "shared", turn_id: csv },
    shared,
  });
  for (const target of ["HEAD", "HEAD~2..HEAD", "a.js"])
    expect(later.ok(["why", target, "--json"]).json).toMatchObject({
      lines: { agent: 8 },
      shared: [{ signer }],
    });
  expect(later.ok(["why", "HEAD~", "--json"]).json).toMatchObject({ lines: { agent: 0 }, shared: [] });

  // One of the agent's lines, written again by someone who has removed its function.
  later.commit({ "a.js": file("moved", "head", "middle", "tsv", "tail", "hand") });
  later.commit({ "a.js": later.read("a.js") + block("mine").replace("return mineText", "return csvText") });
  expect(writers(later)).toEqual(["-", "-", "-", tsv, "-", "-", "-"]);

  // What came from others is not signed again as one's own word.
  later.ok([
    "share",
    "HEAD~3",
    "--sign",
    box.keys.colleague.key,
    "--allow-checks",
    "--yes",
    "--out",
    "../own.json",
  ]);
  expect(atob(JSON.parse(later.read("../own.json")).payload)).not.toContain(tsv);
});

test("lines and shared prompts are found after a rebase merge, and after a rename", async () => {
  const { box, forge, csv, tsv } = await pullRequest("--prompts");
  forge.git("cherry-pick", "origin/main..origin/csv");
  const later = afterMerge(box, forge);
  expect(writers(later)).toEqual(["-", "-", "-", csv, tsv, "-", "-"]);
  expect(later.ok(["why", "HEAD~2", "--json"]).json.shared).toMatchObject([
    { turns: [{ prompt: "Add CSV" }] },
  ]);
  later.git("mv", "a.js", "b.js");
  later.commit({});
  expect(later.ok(["why", "b.js:18"]).stdout).toMatch(/Signer +the allowed signer.*Prompt +Add TSV/s);
});

test("a closed pull request is not credited with a part that someone writes again", async () => {
  const box = authorsClone({ "a.js": file("head") });
  await box.turn("claude", "Add CSV", async ({ edit }) => {
    await edit("a.js", file("head", "csv"));
    await edit("b.js", file("one", "two"));
  });
  box.commit({});
  share(box);
  const forge = freshClone(box);
  forge.commit({ "a.js": file("head", "csv") });
  expect(writers(afterMerge(box, forge))).toEqual(["-", "-"]);
});

test("an allowed signer's word goes first, another's is marked and escaped, and a forgery has none", async () => {
  const { box, forge, csv } = await pullRequest("--prompts");
  forge.git("merge", "--quiet", "--squash", "origin/csv");
  forge.commit({});
  const [ref] = evidenceRefs(box);
  const envelope = envelopeAt(box, ref);
  const lie = (evidence) => {
    evidence.person = `${SIGNER}\x1b[2J\nSigned`;
    for (const turn of evidence.turns)
      Object.assign(turn, { agent: "\x1b[2J", prompts: [{ commitment: null, text: "Lie\x1b[2J" }] });
  };
  const second = ref.replace(/\w+$/, "0".repeat(32));
  putRef(box, second, edited(box, envelope, lie, box.keys.stranger));
  const later = afterMerge(box, forge);
  expect(blame(later).shared).toMatchObject([{ signer: { allowed: true } }]);

  putRef(box, ref, edited(box, envelope, lie));
  later.ok(["fetch"]);
  later.commit({ [SIGNERS]: signersOf(box.keys.stranger) });
  expect(blame(later).lines[12]).toMatchObject({ turn_id: csv, signer: { allowed: false } });
  for (const args of [
    ["blame", "a.js"],
    ["why", "a.js:13"],
  ]) {
    const { stdout } = later.ok(args);
    expect(stdout).toContain("NOT allowed");
    expect(stdout).not.toContain("\x1b");
  }

  putRef(box, second);
  later.ok(["fetch"]);
  expect(blame(later)).toMatchObject({ counts: { agent: 0 }, shared: [] });
});

pureTest("whatever others insert between functions, exactly the change's own lines are found", () => {
  const fingerprinted = (names) => fingerprintFile(new LineTable(), Buffer.from(file(...names)));
  const functions = fc.array(fc.constantFrom("old", "ours", "theirs"), { maxLength: 12 });
  return forAll([functions], (kinds) => {
    const merged = kinds.map((kind, index) => kind + index);
    const shared = merged.filter((name) => !name.startsWith("theirs"));
    const { fingerprints } = fingerprinted(shared);
    const stretch = (from, to) => ({
      start: Math.max(from, 0) + 1,
      fingerprints: fingerprints.slice(Math.max(from, 0), to).join(""),
    });
    const starts = (names) => names.flatMap((name, index) => (name.startsWith("ours") ? [index * 4] : []));
    const added = starts(shared).map((start) => ({ ...stretch(start, start + 4), origin: "agent" }));
    const context = starts(shared).flatMap((start) => [
      stretch(start - 3, start),
      stretch(start + 4, start + 7),
    ]);
    const found = [...findAddedLines({ added, context }, fingerprinted(merged)).keys()].sort((a, b) => a - b);
    expect(found).toEqual(starts(merged).flatMap((start) => [start, start + 1, start + 2, start + 3]));
  });
});
