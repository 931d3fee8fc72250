// The server runs outside the agent's sandbox, on a repository that the agent can write.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { configure, finish } from "../audit/support.ts";
import { FakeAgent, filesUnder, recordedSandbox } from "../capture/support.ts";
import { writeConversation } from "../support/conversations.ts";
import { Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { connect } from "./client.ts";

/** Each program that `named` gives notes its name when it is run. */
function planter(box) {
  const log = box.input("ran.log", "");
  const named = (name, rest = "cat") => {
    const path = box.input(`programs/${name}`, `#!/bin/sh\necho ${name} >> ${log}\n${rest}\n`);
    fs.chmodSync(path, 0o755);
    return path;
  };
  const ran = () => [...new Set(fs.readFileSync(log, "utf8").match(/.+/g))].sort();
  return { named, ran, forget: () => fs.writeFileSync(log, "") };
}

test("no tool runs a program that the repository names, or changes a file", async () => {
  const box = recordedSandbox();
  const inner = new Sandbox();
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", inner.root, "vendor");
  configure(box, { checks: { test: "cat a.txt" } });
  const agent = new FakeAgent(box);
  const ended = box.start("Write b").run_id;
  box.ok(["done", "-m", "Looked", "--then", "implement"]);
  box.write("b.txt", "b\n");
  finish(box, ended);
  // On another base than the Run's, so that `why` would try its patch there.
  box.write("other.txt", "other\n");
  box.git("add", "other.txt");
  box.git("commit", "--quiet", "--message=Other");
  box.commit({});
  agent.turn("Write a", () => [agent.edit("a.txt", "one\n"), agent.shell("cat a.txt")]);
  box.commit({ ".gitattributes": "*.txt filter=x diff=x merge=x\n" });
  const open = box.start("Go on").run_id;
  box.ok(["done", "-m", "Looked", "--then", "implement"]);
  box.ok(["check", "--allow-checks"]);

  const { named, ran, forget } = planter(box);
  const settings = {
    "filter.x.clean": named("clean"),
    "filter.x.smudge": named("smudge"),
    "diff.x.textconv": named("textconv", 'cat "$1"'),
    "diff.external": named("external-diff", ""),
    "merge.x.driver": named("merge", ""),
    "core.fsmonitor": named("fsmonitor", "exit 1"),
    "core.pager": named("pager"),
    "log.showSignature": "true",
    "gpg.program": named("gpg", ""),
    "submodule.vendor.ignore": "none",
  };
  for (const [key, value] of Object.entries(settings)) box.git("config", key, value);
  fs.symlinkSync(named("hook", ""), join(box.root, ".git/hooks/post-index-change"));
  box.git("-C", "vendor", "config", "filter.y.clean", named("submodule-clean"));
  box.write("vendor/.gitattributes", "* filter=y\n");
  // At the same size, so that only reading them tells Git that they changed.
  box.write("vendor/README.md", "# Exampl3\n");
  box.write("a.txt", "two\n");
  fs.rmSync(join(box.root, ".git/slipway/index"), { recursive: true, force: true });
  box.env.TMPDIR = join(box.base, "tmp");
  fs.mkdirSync(box.env.TMPDIR);

  const before = filesUnder(box.base);
  await using server = await connect(box);
  for (const path of ["a.txt", "b.txt"])
    for (const line of [undefined, 1]) expect(await server.all("why", { path, line })).not.toEqual([]);
  for (const id of [ended, open, agent.id]) expect(await server.all("show", { id })).not.toEqual([]);
  expect(await server.all("search", { words: "write" })).toHaveLength(2);
  expect(await server.all("checks")).toMatchObject([
    { present_tree: "unknown", reason: expect.stringContaining("filter x") },
    { check: "test", status: "unknown" },
  ]);
  expect(ran()).toEqual([]);
  expect(filesUnder(box.base)).toEqual(before);

  // They are live: Git as a person runs it starts them.
  forget();
  for (const args of [["status"], ["blame", "a.txt"], ["diff"], ["add", "a.txt"]]) box.git(...args);
  expect(ran()).toEqual(
    expect.arrayContaining(["clean", "external-diff", "fsmonitor", "hook", "submodule-clean", "textconv"]),
  );
});

test("a partial clone fetches nothing", async () => {
  const origin = new Sandbox();
  origin.commit({ "README.md": "# Example\nMore\n" });
  origin.git("config", "uploadpack.allowFilter", "true");
  const box = new Sandbox();
  const clone = join(box.base, "clone");
  box.git("clone", "--quiet", "--filter=blob:none", `file://${origin.root}`, clone);
  box.ok(["run", "--", "Read it"], { cwd: clone });
  const { named, ran } = planter(box);
  box.git("-C", clone, "config", "remote.origin.uploadpack", named("upload-pack", "exit 1"));

  await using server = await connect(box, clone);
  expect((await server.call("why", { path: "README.md", line: 1 })).error).toMatch(/fetch|object|blob/);
  expect(ran()).toEqual([]);
  box.exec(["git", "-C", clone, "blame", "README.md"]);
  expect(ran()).toEqual(["upload-pack"]);
});

test("no path, ID or symlink leads out of the repository, and no answer holds a file's content", async () => {
  const other = recordedSandbox();
  other.commit({ "secret.txt": "marmalade\nmarmalade\nmarmalade\n" });
  const { id } = writeConversation(other.root, { turns: ["marmalade"] });
  const box = recordedSandbox();
  box.commit({ ".gitignore": ".env\n", ".env": "KEY=marmalade\n" });
  box.input("outside.txt", "marmalade\n");
  fs.symlinkSync(other.root, join(box.root, "door"));
  fs.symlinkSync(join(other.root, "secret.txt"), join(box.root, "link"));
  fs.symlinkSync(".git", join(box.root, "inner"));
  await using server = await connect(box);

  const outside = [
    "../outside.txt",
    "../absent",
    "door/secret.txt",
    "door/absent",
    join(other.root, "secret.txt"),
  ];
  for (const path of [...outside, ".git/config", "inner/config"]) {
    expect((await server.call("why", { path, line: 1 })).error).toContain("is no path in this worktree");
    expect((await server.call("search", { path })).error).toContain("is no path in this worktree");
  }
  expect((await server.call("why", { path: "." })).error).toContain("Name a file");
  // A symlink is its own one line, as it is for Git.
  expect((await server.call("why", { path: "link", line: 2 })).error).toContain("it has 1");
  expect(await server.all("why", { path: ".env", line: 1 })).toEqual([{ line: 1, origin: "unknown" }]);
  const theirs = join(other.root, ".git/slipway");
  expect((await server.call("show", { id: join(theirs, "conversations", id) })).error).toContain("is an ID");

  const store = join(box.root, ".git/slipway");
  for (const link of [`conversations/${id}/journal.jsonl`, `conversations/${id}`, "conversations", ""]) {
    fs.rmSync(store, { recursive: true, force: true });
    fs.mkdirSync(join(store, link, ".."), { recursive: true });
    fs.symlinkSync(join(theirs, link), join(store, link));
    for (const answer of [await server.call("search"), await server.call("show", { id })])
      expect(answer.text, link).not.toContain("marmalade");
  }
});

test("a worktree that is pointed at another repository afterwards still answers for its own", async () => {
  const [box, other] = [recordedSandbox(), new Sandbox()];
  other.start("marmalade");
  box.git("worktree", "add", "--quiet", "../linked");
  await using server = await connect(box, join(box.base, "linked"));
  box.input("linked/.git", `gitdir: ${other.root}/.git\n`);
  expect(await server.all("search")).toEqual([]);
});

testWith("strace")("a transcript that a journal names is not opened", async () => {
  const box = recordedSandbox();
  const agent = new FakeAgent(box);
  agent.turn("Write a", () => agent.edit("a.txt", "one\n"));
  // Reports look in the transcript of an agent at work for an interruption.
  agent.prompt("Go on");
  agent.log({ type: "user" });
  const trace = join(box.base, "trace");
  box.program = ["strace", "-f", "-o", trace, "-e", "trace=%file", ...box.program];
  const touchesIt = () => fs.readFileSync(trace, "utf8").includes(agent.transcript);
  {
    await using server = await connect(box);
    await server.all("search");
    await server.all("checks");
    await server.all("show", { id: agent.id });
    await server.all("why", { path: "a.txt" });
  }
  expect(touchesIt()).toBe(false);
  box.ok(["show", agent.id]);
  expect(touchesIt()).toBe(true);
});

test("a pipe in place of Git's index holds up no answer", async () => {
  const box = recordedSandbox();
  box.exec(["sh", "-c", "rm .git/index && mkfifo .git/index"]);
  await using server = await connect(box);
  expect(await server.all("checks")).toMatchObject([{ reason: "the index is not a regular file" }]);
});
