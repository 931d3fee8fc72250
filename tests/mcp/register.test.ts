// `record --mcp`, and the real agents on what it wrote.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import * as fc from "fast-check";
import { JsonText } from "../../src/capture/record/shared-file.ts";
import { TomlText } from "../../src/capture/record/toml-edit.ts";
import { filesUnder } from "../capture/support.ts";
import { writeConversation } from "../support/conversations.ts";
import { MockModel } from "../support/mock-model.ts";
import { AGENTS, connectAgents, runAgent } from "../support/real-agents.ts";
import { BINARY, Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";

const [CLAUDE, CODEX] = [".claude.json", ".codex/config.toml"];
const ENTRY = { command: "slipway", args: ["mcp"] };

function machine(files = {}) {
  const box = new Sandbox();
  box.env.PATH = dirname(BINARY) + delimiter + box.env.PATH;
  for (const [path, text] of Object.entries(files)) box.input(join("home", path), text);
  return Object.assign(box, {
    record: (...flags) => box.slipway(["record", "--tool", "claude,codex", "--mcp", ...flags]),
    off: () => box.ok(["record", "--off", "--everywhere", "--json"]).json,
    // Directories that were made stay.
    files: () =>
      Object.entries(filesUnder(box.home))
        .filter(([, text]) => text)
        .sort(),
  });
}

test.each([
  ["no file", {}],
  ["empty containers", { [CLAUDE]: '{\n  "mcpServers": {}\n}', [CODEX]: "[mcp_servers]" }],
  [
    "other servers",
    {
      [CLAUDE]: '\uFEFF{\r\n\t"mcpServers": {"x": {"command": "終"}},\r\n\t"n": 1.0\r\n}\r\n',
      [CODEX]: '\uFEFF# 終\r\nmodel = "m"\r\n[mcp_servers.x]\r\ncommand = "x" # mine',
    },
  ],
])("with %s, it asks, registers once, and --off --everywhere gives back the same bytes", (_, files) => {
  const box = machine(files);
  const before = box.files();
  const { code, stderr } = box.record();
  expect([code, stderr.includes(CLAUDE), stderr.includes(CODEX), box.files()]).toEqual([
    3,
    true,
    true,
    before,
  ]);
  expect(box.record("--yes", "--json").json.mcp).toMatchObject([{ changed: true }, { changed: true }]);
  expect(box.record("--json").json).toMatchObject({ changed: false });
  expect(box.off().mcp).toHaveLength(2);
  expect(box.files()).toEqual(before);
});

test("doctor names the server where it is registered, and says when it could not start", () => {
  const box = machine({ "elsewhere/.claude.json": "{}" });
  box.env.CLAUDE_CONFIG_DIR = join(box.home, "elsewhere");
  const codes = (env) =>
    box
      .slipway(["doctor", "--json"], { env })
      .json.checks.flatMap(({ code }) => (/^mcp/.test(code) ? code : []));
  box.ok(["record", "--tool", "claude", "--yes"]);
  expect(codes()).toEqual([]);
  box.ok(["record", "--tool", "claude", "--yes", "--mcp"]);
  expect(JSON.parse(box.read("../home/elsewhere/.claude.json")).mcpServers.slipway).toMatchObject(ENTRY);
  expect([codes(), codes({ PATH: dirname(Bun.which("git")) })]).toEqual([
    ["mcp_registered"],
    ["mcp_not_on_path"],
  ]);
});

test.each([
  [CLAUDE, '{"mcpServers": {"slipway": {"command": "/opt/theirs", "args": ["mcp"]}}}', "another MCP server"],
  [CLAUDE, '{"mcpServers": []}', "must be an object"],
  [CODEX, 'key = "marmalade\n', "cannot be read"],
  [CODEX, 'mcp_servers = { x = { command = "x" } }\n', "by hand"],
])("%s with %j is refused before any change, and is no obstacle to turning off", (path, text, problem) => {
  const box = machine({ [path]: text });
  const before = box.files();
  const { code, message } = box.record("--yes", "--json").error;
  expect([code, message]).toEqual(["agent_config_invalid", expect.stringContaining(problem)]);
  expect(message).not.toContain("marmalade");
  expect([box.off().changed, box.files()]).toEqual([false, before]);
});

function editor(Text, text) {
  return new Text(text, ["servers", "slipway"], (problem) => new Error(problem));
}

test("adding and removing gives any text back, and keeps what was written after", () => {
  const lines = ["", "# note", "a = 1", 'b = """\nx\n"""', "[t]", "[servers.x]", "  ", "c = [\n  1,\n]"];
  const toml = fc
    .tuple(fc.shuffledSubarray(lines), fc.constantFrom("\n", "\r\n"), fc.boolean())
    .map(([some, end, isEnded]) => (some.join("\n") + (isEnded ? "\n" : "")).replaceAll("\n", end));
  const json = fc
    .tuple(
      fc.record(
        { a: fc.jsonValue(), servers: fc.record({ x: fc.nat() }, { requiredKeys: [] }) },
        { requiredKeys: [] },
      ),
      fc.nat(4),
    )
    .map(([value, indent]) => JSON.stringify(value, null, indent));
  const texts = fc.oneof(fc.tuple(fc.constant(TomlText), toml), fc.tuple(fc.constant(JsonText), json));
  fc.assert(
    fc.property(texts, ([Text, text]) => {
      const file = editor(Text, text);
      const placeholders = file.add(ENTRY);
      expect({ ...file.value() }).toEqual(ENTRY);
      file.remove(placeholders);
      expect(file.text).toBe(text);
    }),
    { seed: 17, numRuns: 300 },
  );

  const file = editor(TomlText, "a = 1");
  file.add(ENTRY);
  file.text += "timeout = 5\n\n[servers.slipway.env]\nA = 'b'\n# About t\n[t]\nb = 2\n";
  file.remove();
  expect(file.text).toBe("a = 1\n# About t\n[t]\nb = 2\n");
});

for (const agent of AGENTS) {
  testWith(agent)(`${agent} starts the server and reads the record, wherever the list is kept`, async () => {
    const call = (name, input) => ({
      tool:
        agent === "claude"
          ? { name: `mcp__slipway__${name}`, input }
          : { name, namespace: "mcp__slipway", input },
    });
    using model = new MockModel([call("search", { words: "proxy" }), call("why", { path: "../x" })]);
    const box = machine();
    box.env.XDG_CONFIG_HOME = join(box.base, "config");
    connectAgents(box, model);
    writeConversation(box.root, { turns: [{ prompt: "Retry uploads", reply: "The proxy drops two." }] });
    box.ok(["record", "--tool", agent, "--mcp", "--yes"]);
    const args = agent === "claude" ? ["--allowedTools=mcp__slipway"] : [];
    const { code, stderr } = await runAgent(box, agent, "Look it up", { args });
    expect(code, stderr).toBe(0);
    expect(model.requests.at(-1).results).toEqual([
      expect.stringMatching(/Records of the past.*The proxy drops two/s),
      expect.stringContaining("is no path in this worktree"),
    ]);

    // claude has rewritten its file by now.
    expect(box.off().mcp).toMatchObject([{ agent }]);
    expect(readFileSync(join(box.home, agent === "claude" ? CLAUDE : CODEX), "utf8")).not.toContain('"mcp"');
  });
}
