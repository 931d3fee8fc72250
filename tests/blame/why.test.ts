import { expect, test } from "bun:test";
import { Studio } from "./studio.ts";

const FIRST = "function exportCsv(rows) {\n  return rows.join(separator);\n}\n";
const spent = (input) => ({ tokens: { input, output: 10 } });
const why = (box, ...args) => box.ok(["why", ...args, "--json"]).json;

/** On a branch: a commit of claude's, and one with a line of codex's and a line of a person's. */
async function branch() {
  const box = new Studio();
  box.git("switch", "--quiet", "--create", "csv");
  const first = await box.turn(
    "claude",
    "Add a CSV export",
    async ({ edit, shell }) => {
      await shell("ls");
      await edit("src/csv.js", FIRST);
      await shell("npm test", () => {}, 1);
    },
    { reply: "It joins the rows.", ...spent(1000) },
  );
  box.commit({});
  box.write("src/notes.txt", "Ask about the separator\n");
  const second = await box.turn(
    "codex",
    "Say what it does",
    ({ edit }) => edit("src/csv.js", `// Exports rows\n${FIRST}`),
    spent(200),
  );
  box.commit({});
  await box.turn("claude", "An unrelated question", undefined, spent(50_000));
  return { box, first, second };
}

test("a line has its prompt, reply, later turns, commands and cost", async () => {
  const { box, first, second } = await branch();
  const story = why(box, "src/csv.js:3");
  expect(story).toMatchObject({
    target: { commit: null, path: "src/csv.js", line: 3 },
    line: { origin: "agent", turn_id: first, commit: box.git("rev-parse", "HEAD~1") },
    turns: [{ id: first, prompt: "Add a CSV export", reply: "It joins the rows.", totals: { input: 1000 } }],
    later_turns: [{ id: second, touch: "nearby" }],
    commands_after: [{ command: "npm test", exit_code: 1 }],
  });
  expect(story.cost_usd).toBeGreaterThan(0);
  const { stdout } = box.ok(["why", "csv.js:3"], { cwd: `${box.root}/src` });
  for (const text of ["Add a CSV export", "It joins the rows.", "exit 1  npm test", "Say what it does"])
    expect(stdout).toContain(text);
  expect(why(box, "src/csv.js:1", "--rev", "HEAD~1").line.turn_id).toBe(first);
  expect(why(box, "src/notes.txt:1")).toMatchObject({ line: { origin: "outside" }, turns: [] });
  for (const args of [["src/csv.js:5"], ["src/csv.js:0"], ["HEAD", "--rev", "HEAD"], ["nowhere..HEAD"]])
    expect(box.slipway(["why", ...args, "--json"]).error.code).toBe("invalid_usage");
});

test("a range, a commit and a path count their lines, and cost only the turns behind them", async () => {
  const { box, first, second } = await branch();
  box.git("switch", "--quiet", "main");
  box.commit({ "theirs.txt": "Not part of the range\n" });
  const all = {
    lines: { agent: 4, outside: 1, ambiguous: 0, unknown: 0 },
    turns: [
      { id: first, lines: { agent: 3 } },
      { id: second, lines: { agent: 1 } },
    ],
    conversations: [{ id: "claude" }, { id: "codex" }],
    totals: { input: 1200 },
    runs: [],
    checks: [],
  };
  expect(why(box, "main..csv")).toMatchObject(all);
  expect(why(box, "csv")).toMatchObject({ lines: { agent: 1, outside: 1 }, turns: [{ id: second }] });

  box.git("merge", "--quiet", "--squash", "csv");
  box.commit({});
  box.git("branch", "--quiet", "-D", "csv");
  for (const target of ["HEAD", "HEAD~1..", "src"]) expect(why(box, target)).toMatchObject(all);
  expect(why(box, ".").lines).toMatchObject({ agent: 4, unknown: 2 });
  expect(box.ok(["why", "HEAD~1..HEAD"]).stdout).toContain("5 added lines: 4 agent, 1 outside");
  box.git("rm", "--quiet", "src/csv.js");
  expect(why(box, "src/csv.js").turns.map(({ id, lines }) => [id, lines.agent])).toEqual([
    [first, 0],
    [second, 0],
  ]);
});

test("a line has the decisions of the Run that its turn worked on", async () => {
  const box = new Studio();
  const { run_id } = box.start();
  box.ok(["ask", "Which separator?"]);
  box.ok(["answer", "Semicolons"]);
  await box.turn("claude", "Go on", ({ edit }) => edit("csv.js", FIRST), {
    events: [{ type: "run_linked", run_id }],
  });
  await box.turn("codex", "Something else", ({ edit }) => edit("other.js", "other();\n"));
  expect(why(box, "csv.js:1").runs).toMatchObject([
    { run_id, match: "conversation", decisions: [{ question: "Which separator?", answer: "Semicolons" }] },
  ]);
  expect(why(box, "other.js:1").runs).toEqual([]);
});

test("a file whose name looks like a line or a range is a file", () => {
  const box = new Studio();
  box.commit({ "README.md:1": "one\n", "main..main": "two\n" });
  for (const path of ["README.md:1", "main..main"])
    expect(why(box, path).target).toEqual({ commit: null, path });
});

test("a check that the agent ran is witnessed for the tree that it ran on, and stale for another", async () => {
  const box = new Studio();
  await box.turn("claude", "Export", ({ edit }) => edit("csv.js", FIRST));
  box.commit({});
  const tree = { id: box.git("rev-parse", "HEAD^{tree}"), nested: null };
  const ran = {
    call_id: "test",
    name: "unit",
    exit_code: 0,
    duration_ms: 1,
    tree_before: tree,
    tree_after: tree,
  };
  await box.turn("claude", "Test it", undefined, { events: [{ type: "check_witnessed", ...ran }] });
  box.write("csv.js", `${FIRST}more();\n`);
  expect(why(box, "HEAD~1..").checks).toMatchObject([
    { name: "unit", status: "witnessed", conversation_id: "claude" },
  ]);
  expect(box.ok(["why", "csv.js:1"]).stdout).toContain("unit  [stale]");
});
