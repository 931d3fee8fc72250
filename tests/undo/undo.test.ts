import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { changesOf, FakeAgent } from "../capture/support.ts";
import { contentsOf, follow, numbered, refusal, sh, turnIdsOf, undo, withAgent } from "./support.ts";

const gitState = (box) => [
  box.git("for-each-ref"),
  box.git("rev-parse", "HEAD"),
  box.git("ls-files", "--stage"),
  box.git("count-objects"),
];

test.each([
  "rm -rf src",
  "git checkout .",
  "git reset --hard",
  "git clean -fd",
  "git stash -u && git stash drop",
])("after %s and git gc, every byte of a person's work comes back", (command) => {
  const { box, agent } = withAgent({ "src/clean": "clean\n", "src/edited": "old\n", "src/staged": "old\n" });
  sh(
    box,
    String.raw`cd src; echo staged > staged; echo added > added; git add .; echo edited > edited
      mkdir deep; printf '\0\377\r\n' > deep/untracked; echo secret > key; chmod 600 key; echo run > run; chmod +x run
      ln -s ../README.md link; echo odd > "$(printf 'caf\351')"`,
  );
  const before = contentsOf(box.root);
  agent.turn("Tidy up", () => agent.shell(command));
  const after = contentsOf(box.root);
  expect(after).not.toEqual(before);
  box.git("gc", "--quiet", "--prune=now");
  const git = gitState(box);

  const { turn_id } = undo(box);
  expect(contentsOf(box.root)).toEqual(before);
  undo(box, turn_id);
  expect(contentsOf(box.root)).toEqual(after);
  expect(gitState(box)).toEqual(git);
});

test("a person's edits before, during and after the turn stay", () => {
  const { box, agent } = withAgent({ a: numbered() });
  box.write("a", numbered({ 1: "before" }));
  agent.turn("Edit twice", () => {
    agent.edit("a", numbered({ 1: "before", 10: "first" }));
    box.write("a", numbered({ 1: "before", 10: "first", 20: "during" }));
    box.write("own", "the person's\n");
    agent.shell("sed -i 's/^line 30$/second/' a");
  });
  sh(box, "sed -i 's/^line 40$/after/' a; chmod 750 a");
  expect(undo(box).files).toEqual([{ path: "a", action: "merge" }]);
  expect(contentsOf(box.root)).toMatchObject({
    a: `750 ${numbered({ 1: "before", 20: "during", 40: "after" })}`,
    own: "644 the person's\n",
  });
});

test("modes, symlinks, and files that changed places with directories", () => {
  const { box, agent } = withAgent({
    script: "a\n",
    file: "b\n",
    "folder/deep/in": "c\n",
    plain: "d\n",
    shared: "e\n",
  });
  sh(box, "ln -s script link; ln -s script was-link; chmod 664 shared");
  const before = contentsOf(box.root);
  agent.turn("Rearrange", () =>
    agent.shell(`chmod +x script; rm -r file folder plain was-link; mkdir -p file/a made/b; echo x > file/a/x; echo y > folder
      ln -s /etc plain; echo z > was-link; ln -sfn file link; echo n > made/b/n; echo f >> shared`),
  );
  const after = contentsOf(box.root);
  const { turn_id } = undo(box);
  expect(contentsOf(box.root)).toEqual(before);
  expect(readdirSync(box.root).filter((name) => /made|undo/.test(name))).toEqual([]);
  undo(box, turn_id);
  expect(contentsOf(box.root)).toEqual(after);
});

test("files that Git converts come back as they were on disk, and no filter runs", () => {
  const { box, agent } = withAgent();
  box.git("config", "core.autocrlf", "true");
  box.git("config", "filter.upper.clean", "touch ../ran; tr a-z A-Z");
  const crlf = (edits) => numbered(edits, 40, "\r\n");
  box.commit({
    ".gitattributes": "*.up filter=upper\n",
    gone: crlf(),
    lf: numbered(),
    rewritten: crlf(),
    "a.up": "lower\n",
  });
  const before = contentsOf(box.root);
  rmSync(join(box.base, "ran"));
  agent.turn("Change", () => {
    agent.shell("rm gone lf; echo other > a.up");
    agent.edit("rewritten", numbered({ 5: "agent" }));
  });
  box.write("rewritten", numbered({ 5: "agent", 30: "person" }));
  undo(box);
  expect(contentsOf(box.root)).toEqual({ ...before, rewritten: `644 ${crlf({ 30: "person" })}` });
  expect(existsSync(join(box.base, "ran"))).toBe(false);
});

test("repeated, it walks back; undoing an undo is redo; and none of it is the agent's writing", async () => {
  const { box, agent } = withAgent({ a: "0\n" });
  const other = new FakeAgent(box, { name: "codex" });
  agent.turn("One", () => agent.edit("a", "1\n"));
  other.turn("Two", () => other.edit("a", "2\n"));
  agent.turn("Three", () => agent.edit("a", "3\n"));
  const walked = [1, 2, 3].map(() => [undo(box).turn_id, box.read("a")]);
  expect(walked.map(([, content]) => content)).toEqual(["2\n", "1\n", "0\n"]);
  expect(refusal(box).code).toBe("nothing_to_undo");

  undo(box, walked[2][0]);
  expect(box.read("a")).toBe("1\n");
  undo(box);
  expect(box.read("a")).toBe("0\n");
  const { turns } = await agent.recorded();
  expect(turns.slice(2).map(changesOf)).toEqual(Array(4).fill(["a undo"]));
  expect(undo(box, turns[0].id)).toMatchObject({ applied: false, files: [] });
  expect(box.ok(["blame", "a", "--json"]).json.lines[0].origin).not.toBe("agent");
});

test("a conversation, or all turns since one, and the agents are told once", async () => {
  const { box, agent } = withAgent({ a: numbered() });
  const other = new FakeAgent(box, { name: "codex" });
  const edit = (by, line) => by.turn(`Edit ${line}`, () => by.shell(`sed -i 's/^line ${line}$/edit/' a`));
  for (const [by, line] of [
    [agent, 1],
    [agent, 10],
    [other, 20],
    [agent, 30],
  ])
    edit(by, line);
  const [, second] = await turnIdsOf(agent);

  const { turn_id, undone_turn_ids } = undo(box, "--since", second);
  expect([undone_turn_ids.length, box.read("a")]).toEqual([3, numbered({ 1: "edit" })]);
  for (const each of [agent, other]) {
    expect(each.prompt("Go on").hookSpecificOutput.additionalContext).toMatch(
      /^[^\n]*slipway undo.*"a"[^\n]*$/,
    );
    expect(each.prompt("And on")).toBeUndefined();
  }
  undo(box, turn_id);
  undo(box);
  undo(box, agent.id);
  expect(box.read("a")).toBe(numbered({ 20: "edit" }));
  undo(box);
  expect(box.read("a")).toBe(numbered());
});

test("paths narrow it, and the next undo takes the rest of that turn", () => {
  const { box, agent } = withAgent();
  agent.turn("Earlier", () => agent.edit("kept", "kept\n"));
  agent.turn("Write", () => agent.shell("mkdir src; echo a > src/a; echo b > src-b"));
  expect(refusal(box, "--", "kept").code).toBe("nothing_to_undo");
  expect(undo(box, "--", "src").files).toEqual([{ path: "src/a", action: "remove" }]);
  expect(undo(box).files).toEqual([{ path: "src-b", action: "remove" }]);
});

test("after Escape it stops at the ambiguous turn, warns, and offers the command that includes it", () => {
  const { box, agent } = withAgent({ "src/a": "a\n" });
  agent.turn("Earlier", () => agent.edit("earlier", "e\n"));
  box.write("src/untracked", "mine\n");
  const before = contentsOf(box.root);
  agent.prompt("Tidy up");
  agent.begin("Bash", { command: "rm -rf src" });
  sh(box, "rm -rf src");

  const refused = refusal(box);
  expect(refused).toMatchObject({
    code: "undo_ambiguous",
    message: expect.stringContaining("src/untracked"),
  });
  expect(box.ok(["undo", "--dry-run", "--include-ambiguous"]).stderr).toContain("may still be at work");
  expect(follow(box, refused).conversations_at_work).toEqual([agent.id]);
  expect(contentsOf(box.root)).toEqual(before);
  expect(undo(box).files).toEqual([{ path: "earlier", action: "remove" }]);
});

test("ambiguous changes beside the agent's own are left alone and listed", () => {
  const { box, agent } = withAgent();
  agent.prompt("Work");
  agent.edit("own", "own\n");
  agent.begin("Bash", { command: "sleep 100" });
  box.write("whose", "whose\n");
  const { stdout } = box.ok(["undo", "--yes"]);
  expect(stdout).toMatch(/remove +own\n.* {2}whose\nTo include: slipway undo \w+ --include-ambiguous\n/s);
  expect(Object.keys(contentsOf(box.root)).sort()).toEqual(["README.md", "whose"]);
});

test("it names what it cannot take back: ignored, large and older files, and commits", () => {
  const { box, agent } = withAgent({ ".gitignore": ".env\n*.db\n", a: "a\n" });
  sh(box, "echo data > ignored.db; truncate -s 17M large; sleep 0.1");
  agent.turn("Work", () => {
    agent.edit(".env", "KEY=1\n");
    agent.shell("mv ignored.db data; rm large; echo b > a; git commit -qm Edit a");
  });
  const result = undo(box);
  expect(result).toMatchObject({ made_commits: true, files: [{ path: "a", action: "revert" }] });
  const omitted = result.omitted.map(({ reason, path }) => `${path} ${reason}`);
  expect(omitted).toEqual(expect.arrayContaining([".env ignored", "data older", "large too_large"]));
  expect([box.read("data"), box.read("a"), box.git("show", "HEAD:a")]).toEqual(["data\n", "a\n", "b"]);
});

test("a turn that wrote only an ignored file is not passed over", () => {
  const { box, agent } = withAgent({ ".gitignore": ".env\n" });
  agent.turn("Earlier", () => agent.edit("a", "a\n"));
  agent.turn("Configure", () => agent.edit(".env", "KEY=1\n"));
  expect(undo(box)).toMatchObject({ files: [], omitted: [{ reason: "ignored", path: ".env" }] });
  expect(undo(box).files).toEqual([{ path: "a", action: "remove" }]);
});

test("a file that has become ignored is still snapshotted, and comes back with a redo", () => {
  const { box, agent } = withAgent();
  agent.turn("Write", () => agent.edit("notes", "notes\n"));
  box.write(".gitignore", "notes\n");
  undo(box, undo(box).turn_id);
  expect(box.read("notes")).toBe("notes\n");
});
