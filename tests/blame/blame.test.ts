import { expect, test } from "bun:test";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { conversationPath } from "../support/conversations.ts";
import { Sandbox } from "../support/sandbox.ts";
import { Studio } from "./studio.ts";

const OLD = "function old() {\n  return legacy();\n}\n";
const ADDED = "\nfunction exportCsv(rows) {\n  return rows.join(separator);\n}\n";

/** `csv.js` has three old lines, and then four of claude's, which are not committed. */
async function exported() {
  const box = new Studio();
  box.commit({ "csv.js": OLD });
  const turn = await box.turn("claude", "Add a CSV export", ({ edit }) => edit("csv.js", OLD + ADDED));
  return { box, turn };
}

/** A letter for each line: agent, outside, `?` for ambiguous, and `.` for unknown. */
const letters = ({ lines }) =>
  lines.map(({ origin }) => ({ agent: "a", outside: "o", ambiguous: "?", unknown: "." })[origin]).join("");

test("each line has its origin, before and after a commit", async () => {
  const { box, turn } = await exported();
  box.write("csv.js", `${OLD + ADDED}// by hand\n`);
  expect(letters(box.blame("csv.js"))).toBe("...aaaa.");
  await box.turn("codex", "Note it", ({ shell }) => shell("echo '// generated' >> csv.js"));
  expect(box.blame("csv.js").lines[4].commit).toBeNull();
  box.commit({});

  const blame = box.blame("csv.js");
  expect(letters(blame)).toBe("...aaaaoa");
  expect(blame.lines[4]).toEqual({
    line: 5,
    origin: "agent",
    basis: "edit",
    conversation_id: "claude",
    turn_id: turn,
    source: "record",
    candidates: [],
    commit: box.git("rev-parse", "HEAD"),
    text: "function exportCsv(rows) {",
  });
  expect(blame.lines[0]).toMatchObject({ source: null, turn_id: null });
  expect(blame.lines[7]).toMatchObject({ source: "record", conversation_id: null, basis: null });
  expect(blame.lines[8]).toMatchObject({ basis: "command", conversation_id: "codex" });
  expect(letters(box.blame("csv.js", "--rev", "HEAD~1"))).toBe("...");
  for (const [span, lines] of Object.entries({
    "3,4": [3, 4],
    "7,+2": [7, 8],
    8: [8, 9],
    ",1": [1],
    "9,99": [9],
  }))
    expect(box.blame("csv.js", "-L", span).lines.map(({ line }) => line)).toEqual(lines);
  expect(box.ok(["blame", "csv.js", "-L", "3,5"]).stdout).toBe(
    [
      "unknown                  3 │ }",
      "                           ╭ Add a CSV export",
      `claude ${turn}  4 │ `,
      `claude ${turn}  5 │ function exportCsv(rows) {`,
      "",
      "3 lines: 2 agent, 1 unknown.\n",
    ].join("\n"),
  );
});

test("a rewritten line is not the agent's, nor is the brace that a rewritten function leaves", async () => {
  const { box } = await exported();
  box.commit({});
  box.write("csv.js", OLD + ADDED.replace("separator", "';'"));
  await box.turn("claude", "Look");
  expect(letters(box.blame("csv.js"))).toBe("...aaoa");
  box.commit({ "csv.js": `${OLD}\nfunction other() {\n  go();\n}\n` });
  expect(letters(box.blame("csv.js"))).toBe(".......");
});

test("white space, line ends, a BOM and rewrapping change no origin", async () => {
  const { box } = await exported();
  const formatted = (OLD + ADDED).replace("legacy()", "legacy(\n)").replaceAll("  ", "\t");
  await box.turn("codex", "Format", ({ edit }) =>
    edit("csv.js", `\ufeff${formatted.replaceAll("\n", "\r\n")}`),
  );
  box.commit({});
  const blame = box.blame("csv.js");
  expect(letters(blame)).toBe("....aaaa");
  expect(blame.turns.map(({ agent }) => agent)).toEqual(["claude"]);
  expect(blame.lines[0].text).toBe("function old() {");
});

test("renames are followed, seen or not, staged or committed", async () => {
  const { box } = await exported();
  await box.turn("codex", "Move it", ({ shell }) => shell("mv csv.js 'né \"w\".js'"));
  expect(letters(box.blame('né "w".js'))).toBe("...aaaa");
  box.commit({});
  box.git("mv", 'né "w".js', "last.js");
  expect(letters(box.blame("last.js"))).toBe("...aaaa");
  box.commit({});
  expect(box.blame("last.js").lines[4].conversation_id).toBe("claude");
});

test("a colleague's import is not that of an attempt which was thrown away", async () => {
  const box = new Studio();
  box.commit({ "a.js": OLD });
  await box.turn("claude", "Try", ({ edit }) => edit("a.js", `import fs from "fs";\n${OLD}${ADDED}`));
  box.commit({ "a.js": `import fs from "fs";\n${OLD}\nfunction theirs() {\n  fs.rm();\n}\n` });
  expect(letters(box.blame("a.js"))).toBe("........");
});

test("a commit is not explained by what an agent wrote after it", async () => {
  const box = new Studio();
  box.skewMs = -60_000;
  box.commit({ "csv.js": ADDED });
  box.git("switch", "--quiet", "--detach", "HEAD~1");
  box.skewMs = 0;
  await box.turn("claude", "Write it again", ({ edit }) => edit("csv.js", ADDED));
  expect(letters(box.blame("csv.js"))).toBe("aaaa");
  expect(letters(box.blame("csv.js", "--rev", "main"))).toBe("....");
});

test("lines that a turn takes out and puts back are not its own", async () => {
  const { box } = await exported();
  await box.turn("codex", "Does the test notice?", async ({ shell }) => {
    await shell("cp csv.js ../kept && echo broken > csv.js");
    await shell("cp ../kept csv.js");
  });
  const blame = box.blame("csv.js");
  expect([letters(blame), blame.turns.map(({ agent }) => agent)]).toEqual(["...aaaa", ["claude"]]);
});

test("overlapping commands, and the same lines from two worktrees, are ambiguous", async () => {
  const box = new Studio();
  const root = join(box.base, "other");
  box.git("worktree", "add", "--quiet", root);
  await box.turn("claude", "Export", ({ edit }) => edit("csv.js", ADDED));
  await box.turn("codex", "Export", ({ edit }) => edit("csv.js", ADDED), { root });
  await box.turn("claude", "Wait", ({ shell }) =>
    shell("sleep 1", () => box.turn("codex", "Write", (hands) => hands.shell("echo whose > both.txt"))),
  );
  box.commit({});
  for (const path of ["csv.js", "both.txt"]) {
    const [line] = box.blame(path).lines;
    expect(line).toMatchObject({ origin: "ambiguous", turn_id: null });
    expect(line.candidates.map((each) => each.conversation_id).sort()).toEqual(["claude", "codex"]);
  }
});

test("without its snapshots or its journal a line is unknown, and damage is named", async () => {
  const { box } = await exported();
  rmSync(join(box.root, ".git/slipway/snapshots"), { recursive: true });
  expect(letters(box.blame("csv.js"))).toBe(".......");
  appendFileSync(conversationPath(box.root, "claude"), "garbage\nmore\n");
  expect(box.blame("csv.js").unavailable).toMatchObject([{ id: "claude" }]);
});

test("it needs no record and no commit, ignores Git's list of revisions, and keeps text inert", () => {
  const box = new Sandbox({ commit: false });
  box.write("a.txt", "\x1b[2Jone\ntwo");
  expect(box.ok(["blame", "a.txt"]).stdout).toBe(
    "unknown  1 │ \\u001b[2Jone\nunknown  2 │ two\n\n2 lines: 2 unknown.\n",
  );
  box.commit({ empty: "", "b.bin": "\0" });
  box.git("config", "blame.ignoreRevsFile", "missing");
  expect(box.ok(["blame", "a.txt", "--json"]).json.lines).toHaveLength(2);
  expect(box.ok(["blame", "empty", "--json"]).json.lines).toEqual([]);

  const refusals = [
    [["gone.txt"], "file_not_found"],
    [["."], "file_not_found"],
    [["b.bin"], "file_not_text"],
    [["../home"], "invalid_usage"],
    [["a.txt", "--rev", "nowhere"], "invalid_usage"],
    ...["0,1", "2,1", "3", "x", ",", "1,+0"].map((span) => [["a.txt", "-L", span], "invalid_usage"]),
  ];
  for (const [args, code] of refusals)
    expect(box.slipway(["blame", ...args, "--json"]).error.code).toBe(code);
});
