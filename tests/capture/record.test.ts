import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { parse } from "jsonc-parser";
import { SharedFileText } from "../../src/capture/record/shared-file.ts";
import { forAll } from "../support/properties.ts";
import { Sandbox } from "../support/sandbox.ts";

const CLAUDE = ".claude/settings.json";
const CODEX = ".codex/hooks.json";
const LIST = ".config/slipway/recorded.json";
const ours = (agent, timeout = 30) => ({
  hooks: [{ type: "command", command: `slipway hook ${agent} 2>/dev/null || true`, timeout }],
});
const THEIRS = { matcher: "Bash", hooks: [{ type: "command", command: "notify // 終了" }] };

function machine(files = {}) {
  const box = new Sandbox();
  const put = (path, text) => box.write(join("../home", path), text);
  const text = (path) => fs.readFileSync(join(box.home, path), "utf8");
  for (const [path, content] of Object.entries(files)) put(path, content);
  const homeFiles = () =>
    Object.fromEntries(
      fs
        .readdirSync(box.home, { recursive: true })
        .filter((path) => fs.statSync(join(box.home, path), { throwIfNoEntry: false })?.isFile())
        .map((path) => [path, text(path)]),
    );
  const record = (...flags) => box.slipway(["record", "--json", "--tool", "claude,codex", ...flags]);
  const off = (...flags) => box.ok(["record", "--off", "--json", ...flags]).json;
  return Object.assign(box, { put, text, homeFiles, record, off });
}

test("without consent it shows both changes and makes neither", () => {
  const box = machine();
  const { code, stderr } = box.slipway(["record", "--tool", "claude"]);
  expect(code).toBe(3);
  for (const part of [CLAUDE, LIST, ours("claude").hooks[0].command, "prompts", "--yes"])
    expect(stderr).toContain(part);
  expect(box.record().error.code).toBe("confirmation_required");
  expect(fs.readdirSync(box.home)).toEqual([]);
});

test("it lists the repository for all its worktrees, and repeating it changes nothing", () => {
  const box = machine();
  box.git("worktree", "add", "--quiet", "../linked");
  expect(box.record("--yes", "--no-text", "--root", "../linked").json).toMatchObject({ changed: true });
  expect(JSON.parse(box.text(LIST))).toEqual({
    repositories: { [join(box.root, ".git")]: { text: false, files: true, gate: false } },
  });
  const before = box.homeFiles();
  expect(box.record("--no-text").json).toMatchObject({ recording: true, changed: false });
  expect(box.record().error.code).toBe("confirmation_required");
  expect(box.homeFiles()).toEqual(before);
  expect(box.git("status", "--porcelain", "--ignored")).toBe("");

  expect(box.off().repositories).toEqual([join(box.root, ".git")]);
  expect(Object.keys(box.homeFiles()).sort()).toEqual([CLAUDE, CODEX]);
  expect(box.off("--everywhere", "--root", box.home).hooks).toHaveLength(2);
  expect(box.homeFiles()).toEqual({});
  expect(box.off("--everywhere").changed).toBe(false);
});

test("codex's hooks are exactly these, since any change costs every user their trust", () => {
  const box = machine();
  expect(box.record("--yes").json.tasks).toContainEqual(expect.objectContaining({ code: "hooks_untrusted" }));
  const events =
    "SessionStart UserPromptSubmit PreToolUse PermissionRequest PostToolUse SubagentStart SubagentStop Stop";
  const hooks = {
    ...Object.fromEntries(events.split(" ").map((event) => [event, [ours("codex")]])),
    Interrupt: [ours("codex", 3)],
    SessionEnd: [ours("codex", 3)],
  };
  expect(box.text(CODEX)).toBe(`${JSON.stringify({ hooks }, null, 2)}\n`);
});

test("bare, it takes the agents that this machine has", () => {
  const box = machine();
  const bin = dirname(box.input("bin/.keep", ""));
  fs.symlinkSync(Bun.which("git"), join(bin, "git"));
  const bare = () => box.slipway(["record", "--yes", "--json", "--gate"], { env: { PATH: bin } });
  expect(bare().error.code).toBe("agent_not_found");
  box.put(".codex/config.toml", "");
  const { hooks, tasks } = bare().json;
  expect(hooks.map(({ agent }) => agent)).toEqual(["codex"]);
  expect(tasks.map(({ code }) => code)).toEqual([
    "slipway_not_on_path",
    "hooks_untrusted",
    "gate_without_checks",
  ]);
});

test("empty things that the user had are still there afterwards", () => {
  const box = machine({ [CLAUDE]: '{\n\t"hooks": {\n\t\t"Stop": [ ]\n\t}\n}', [CODEX]: "{}" });
  const before = box.homeFiles();
  box.record("--yes");
  expect(JSON.parse(box.text(CLAUDE)).hooks.Stop).toEqual([ours("claude")]);
  box.off("--everywhere");
  expect(box.homeFiles()).toEqual(before);
});

test("it writes through a symlink, keeps the mode, and keeps what the user added since", () => {
  const box = machine({
    "dotfiles/hooks.json": JSON.stringify({ hooks: { Stop: [THEIRS] } }),
    ".codex/config.toml": "",
  });
  fs.chmodSync(join(box.home, "dotfiles/hooks.json"), 0o640);
  fs.symlinkSync("../dotfiles/hooks.json", join(box.home, CODEX));
  box.record("--yes");
  const { hooks } = JSON.parse(box.text("dotfiles/hooks.json"));
  expect(hooks.Stop).toEqual([THEIRS, ours("codex")]);

  hooks.PreToolUse.push(THEIRS);
  hooks.PostToolUse[0].hooks.push(THEIRS.hooks[0]);
  box.put(CODEX, JSON.stringify({ hooks }, null, 4));
  expect(box.off("--everywhere").hooks).toContainEqual(
    expect.objectContaining({ agent: "codex", shifts_trust: true }),
  );
  const left = { Stop: [THEIRS], PreToolUse: [THEIRS], PostToolUse: [{ hooks: THEIRS.hooks }] };
  expect(box.text(CODEX)).toBe(JSON.stringify({ hooks: left }, null, 4));
  expect(fs.lstatSync(join(box.home, CODEX)).isSymbolicLink()).toBe(true);
  expect(fs.statSync(join(box.home, CODEX)).mode & 0o777).toBe(0o640);
});

test.each([
  ['{\n"hooks": {"Stop": [}}', "on line 2"],
  ["[]", "must be an object"],
  ['{"hooks": []}', "hooks must be an object"],
  ['{"hooks": {"Stop": {}}}', "hooks.Stop must be a list"],
  ['{"hooks": {}, "hooks": {}}', "hooks is given twice"],
  [Buffer.from("\uFEFF{}", "utf16le"), "UTF-16"],
  ["[".repeat(1_000_000), "nested too deeply"],
])("a file that does not parse is refused before any other is changed: %#", (content, cause) => {
  const box = machine({ [CODEX]: content });
  const before = box.homeFiles();
  expect(box.record("--yes").error).toMatchObject({
    code: "agent_config_invalid",
    message: expect.stringContaining(cause),
  });
  expect(box.homeFiles()).toEqual(before);
});

test("a list that is damaged is never overwritten", () => {
  const box = machine({ [LIST]: '{"repositories": {"/elsewhere/.git": {"text": "no"}}}' });
  const before = box.homeFiles();
  expect(box.record("--yes").error.code).toBe("invalid_config");
  expect(box.homeFiles()).toEqual(before);
});

test("repositories that are listed at once all stay on the list", async () => {
  const box = machine();
  const roots = [1, 2, 3, 4].map(() => new Sandbox({ commit: false }).root);
  await Promise.all(
    roots.map((root) => box.spawn(["record", "--yes", "--tool", "claude", "--root", root]).done),
  );
  expect(Object.keys(JSON.parse(box.text(LIST)).repositories)).toHaveLength(4);
  expect(JSON.parse(box.text(CLAUDE)).hooks.Stop).toHaveLength(1);
});

test("in any layout, adding keeps what was there, and removing gives the same bytes", async () => {
  const gap = fc.constantFrom("", " ", "\n  ", "\r\n\t", "\n\n", " // a, b\n", "/* ] */");
  const container = ([open, close], items) =>
    fc
      .tuple(items, fc.array(gap, { minLength: 7, maxLength: 7 }), fc.boolean())
      .map(([texts, gaps, hasTrailingComma]) => {
        let used = 0;
        const next = () => gaps[used++];
        const body = texts.map((text) => next() + text + next()).join(",");
        return open + body + (hasTrailingComma && body ? "," : "") + next() + close;
      });
  const object = (values) =>
    container(
      "{}",
      fc
        .record(values, { requiredKeys: [] })
        .map((each) => Object.entries(each).map(([key, text]) => `"${key}": ${text}`)),
    );
  const groups = container("[]", fc.array(fc.constant(JSON.stringify(THEIRS)), { maxLength: 2 }));
  const settings = object({
    model: fc.constant('"https://x"'),
    hooks: object({ Stop: groups, Other: groups }),
    env: fc.constant("{}"),
  });
  const file = fc.oneof(
    {
      weight: 9,
      arbitrary: fc.tuple(fc.constantFrom("", "\uFEFF"), gap, settings, gap).map((parts) => parts.join("")),
    },
    fc.constantFrom(undefined, "", "\n"),
  );
  const read = (text) => parse(text?.trim() || "{}", [], { allowTrailingComma: true });

  await forAll(
    [file],
    (text) => {
      const edited = new SharedFileText(
        text,
        ours("claude").hooks[0].command,
        (problem) => new Error(problem),
      );
      const placeholders = edited.add({ Stop: 30, SessionEnd: 3 });
      const { hooks = {}, ...others } = read(text);
      expect(read(edited.text)).toEqual({
        ...others,
        hooks: { ...hooks, Stop: [...(hooks.Stop ?? []), ours("claude")], SessionEnd: [ours("claude", 3)] },
      });
      edited.remove(placeholders);
      expect(edited.text).toBe(text);
    },
    1500,
  );
});
