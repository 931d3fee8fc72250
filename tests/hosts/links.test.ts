import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { filesOf, hostStatus, install, uninstall } from "./support.ts";

/** A worktree that has `.agents/skills`, and symlinks by their paths. */
function linked(links) {
  const box = new Sandbox();
  box.write(".agents/skills/ours/SKILL.md", "Ours.\n");
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(box.root, path)), { recursive: true });
    symlinkSync(target, join(box.root, path));
  }
  return box;
}

const SHARED = { ".claude/skills": "../.agents/skills", ".codex/skills": "../.agents/skills" };
const HEALTHY = { installed: true, needs_refresh: false };

test.each([[["claude"]], [["claude,codex"]], [["claude", "codex"]], [["codex", "claude"]]])(
  "installs of %j go through links within the worktree, and leave no trace",
  (installs) => {
    const box = linked(SHARED);
    const before = filesOf(box);
    for (const hosts of installs) expect(install(box, "--tool", hosts).preserved).toEqual([]);
    expect(box.read(".agents/skills/slipway-run/SKILL.md")).toContain("name: slipway-run");
    for (const host of installs.join().split(",")) expect(hostStatus(box, host)).toMatchObject(HEALTHY);
    uninstall(box);
    expect(filesOf(box)).toEqual(before);
  },
);

test("shared files stay until the last of their hosts is uninstalled", () => {
  const box = linked(SHARED);
  const before = filesOf(box);
  install(box, "--tool", "claude,codex");
  expect(uninstall(box, "--tool", "claude").warnings).toEqual([expect.stringContaining("shares with codex")]);
  expect(hostStatus(box, "codex")).toMatchObject(HEALTHY);
  uninstall(box);
  expect(filesOf(box)).toEqual(before);
});

test.each([
  ["leaves the worktree", { ".claude/skills": "../.." }],
  ["leaves the worktree", { ".claude/skills": "../hop", hop: ".." }],
  ["enters a Git directory", { ".claude/skills": "../.git" }],
  ["enters a Git directory", { ".claude/skills": "../.git/refs" }],
  ["leads to no directory", { ".claude/skills": "../nowhere" }],
  ["leads to no directory", { ".claude/skills": "../README.md" }],
  ["ELOOP", { ".claude/skills": "skills" }],
  ["SKILL.md is a symlink", { ".claude/skills/slipway-run/SKILL.md": "../../../README.md" }],
  ["are one file", { ".claude": ".agents", ".pi": ".agents" }],
])("an install is refused with `%s` for %j", (cause, links) => {
  const box = linked(links);
  const before = box.git("status", "--porcelain", "--untracked-files=all");
  expect(box.slipway(["install", "--tool", "claude,pi"]).error).toMatchObject({
    message: expect.stringContaining(cause),
    details: { transaction_outcome: "not_committed" },
  });
  expect(box.git("status", "--porcelain", "--untracked-files=all")).toEqual(before);
});
