import { expect, test } from "bun:test";
import { parseGitAiNote } from "../../src/compat/git-ai.ts";
import { cloneOf } from "../attest/support.ts";
import { Studio } from "./studio.ts";

const agent = { agent_id: { tool: "cursor", id: "1", model: "m" } };
const about = JSON.stringify({
  schema_version: "authorship/3.0.0",
  base_commit_sha: "",
  prompts: { abcdef0: agent },
  sessions: { s_1: agent },
});
const origins = (box, path) => box.blame(path).lines.map(({ origin, source }) => `${origin} ${source}`);

test("a note may mix generations of keys, and a malformed one is refused", () => {
  const note = `"a b"\n  s_1::t_2 1-2,9\n  h_3 3\n  abcdef0 4\n  constructor 5\n---\n${about}`;
  for (const text of [note, note.replaceAll("\n", "\r\n")])
    expect(parseGitAiNote(text).get("a b").join(" ")).toBe("1,2 9,9 4,4");
  for (const bad of [
    "",
    "a\n---\n{",
    `  s_1::t_2 1\n---\n${about}`,
    note.replace("1-2", "2-1"),
    note.replace("3.0.0", "4.0.0"),
  ])
    expect(parseGitAiNote(bad)).toBeUndefined();
});

test("blame follows a note's lines through later commits, and counts one that it cannot read", () => {
  const box = new Studio();
  box.commit({ "a.txt": "one\ntwo\n" });
  box.git("notes", "--ref=ai", "add", "-m", `a.txt\n  s_1::t_2 2-999999999\n---\n${about}`);
  box.commit({ "a.txt": "zero\none\ntwo\n" });
  box.git("notes", "--ref=ai", "add", "-m", "something else");
  expect(origins(box, "a.txt")).toEqual(["unknown null", "unknown null", "agent git-ai"]);
  expect(box.blame("a.txt").skipped_notes).toBe(1);
  for (const args of [
    ["blame", "a.txt"],
    ["why", "a.txt:3"],
  ])
    expect(box.ok(args).stdout).toContain("git-ai");
});

test("exports hold the agents' lines, and no note is written over", async () => {
  const box = new Studio();
  const commits = [];
  for (const path of ["my notes.txt", "b.txt"]) {
    await box.turn("claude", "Write it", ({ edit }) => edit(path, `first of ${path}\nsecond of ${path}\n`));
    box.commit({});
    commits.push(box.git("rev-parse", "HEAD"));
  }
  box.git("notes", "--ref=ai", "add", "-m", "theirs");
  const exported = (format, ...flags) => box.ok(["why", "HEAD~2..HEAD", "--export", format, ...flags]);
  expect(exported("git-ai", "--json").json).toMatchObject({ written: [commits[0]], kept: [commits[1]] });
  expect(box.git("notes", "--ref=ai", "show")).toBe("theirs");
  expect(box.git("notes", "--ref=ai", "show", "HEAD~")).toMatch(
    /^"my notes.txt"\n {2}s_\w{14}::t_\w{14} 1-2\n---\n/,
  );
  expect(origins(box, "my notes.txt")).toEqual(["agent record", "agent record"]);
  const clone = cloneOf(box.root);
  clone.git("fetch", "--quiet", "origin", "refs/notes/ai:refs/notes/ai");
  expect(clone.ok(["blame", "my notes.txt", "--json"]).json.counts.agent).toBe(2);

  const conversations = [{ contributor: { type: "ai" }, ranges: [{ start_line: 1, end_line: 2 }] }];
  expect(exported("agent-trace").stdout.trim().split("\n").map(JSON.parse)).toMatchObject(
    commits.map((revision) => ({ version: "0.1.0", vcs: { revision }, files: [{ conversations }] })),
  );
  expect(box.slipway(["why", "b.txt", "--export", "git-ai", "--json"]).error.code).toBe("invalid_usage");
});
