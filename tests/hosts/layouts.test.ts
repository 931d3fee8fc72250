import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { filesOf, hostStatus, install, skillPath, uninstall } from "./support.ts";

const REVISED = ["--layout", "revised"];

const caveats = (box) =>
  box
    .ok(["doctor", "--json"])
    .json.checks.filter(({ name }) => name.endsWith(" host"))
    .map(({ name, code }) => name.replace(/host$/, code));

function entry(box, path) {
  const [, head, body] = /^---\n(.*?)\n---\n\n(.*)$/s.exec(box.read(path));
  return { fields: Bun.YAML.parse(head), body };
}

test("the revised layouts are what Devin, Copilot and Kiro read", () => {
  const box = new Sandbox();
  const { written } = install(box, "--tool", "claude,copilot,kiro,windsurf", "--surface", "ide", ...REVISED);
  const { fields, body } = entry(box, skillPath("claude", "run"));
  expect(entry(box, skillPath("windsurf", "run"))).toEqual({
    fields: { ...fields, triggers: ["user"] },
    body,
  });
  expect(entry(box, ".kiro/steering/slipway-run.md")).toEqual({ fields: { inclusion: "manual" }, body });
  // Each takes any Markdown file in these directories for an entry.
  for (const directory of [".github/agents/", ".kiro/steering/"])
    expect(written.filter((path) => path.startsWith(directory))).toHaveLength(7);

  uninstall(box, "--tool", "kiro");
  install(box, "--tool", "kiro", "--surface", "cli", ...REVISED);
  expect(JSON.parse(box.read(".kiro/agents/slipway-run.json")).permissions).toEqual({ rules: [] });
});

test.each(
  [["copilot"], ["windsurf"], ["kiro", "--surface", "ide"], ["kiro", "--surface", "cli"]].map((each) => [
    each,
  ]),
)("%j is pointed to its revised layout, keeps it, and can go back", (flags) => {
  const [box, fresh] = [new Sandbox(), new Sandbox()];
  const [, advice] = /run: slipway (.*)/.exec(box.ok(["install", "--tool", ...flags]).stdout);
  const original = filesOf(box);
  expect(caveats(box)).toEqual([`${flags[0]} adapter_layout_outdated`]);

  box.ok(advice.split(" "));
  install(box, "--refresh");
  install(fresh, "--tool", ...flags, ...REVISED);
  expect(filesOf(box)).toEqual(filesOf(fresh));
  expect(hostStatus(box, flags[0])).toMatchObject({ installed: true, needs_refresh: false });
  expect(caveats(box)).toEqual([]);

  install(box, "--refresh", "--layout", "original");
  expect(filesOf(box)).toEqual(original);
  uninstall(fresh);
  expect(Object.keys(filesOf(fresh))).toEqual(["README.md"]);
});

test("a change of layout keeps an edited file of the old one", () => {
  const box = new Sandbox();
  const path = ".windsurf/workflows/slipway-run.md";
  install(box, "--tool", "windsurf");
  box.write(path, "mine\n");
  expect(install(box, "--refresh", ...REVISED).preserved).toEqual([path]);
  expect(box.read(path)).toBe("mine\n");
});

test("doctor points a user of Devin to its layout, and says who else loads claude's skills", () => {
  const box = new Sandbox();
  for (const directory of [".devin", ".kilo", ".opencode"]) mkdirSync(join(box.root, directory));
  expect(caveats(box)).toEqual(["windsurf adapter_layout_outdated"]);
  expect(box.ok(["install", "--tool", "claude"]).stdout).toContain("note: opencode also loads");
  expect(caveats(box).slice(0, 2)).toEqual(["kilo adapter_skills_shared", "opencode adapter_skills_shared"]);
});
