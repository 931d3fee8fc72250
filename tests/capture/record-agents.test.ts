// `record` and the gate, with the real claude and codex.
import { expect } from "bun:test";
import { readFileSync, renameSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { MockModel } from "../support/mock-model.ts";
import { connectAgents, hooksInCodex, runAgent, trustHooks } from "../support/real-agents.ts";
import { BINARY, Sandbox } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { conversationIn } from "./support.ts";

const CHECK = "cat greeting";

function gated(model) {
  const box = new Sandbox();
  box.env.PATH = dirname(BINARY) + delimiter + box.env.PATH;
  box.commit({
    ".slipway/config.json": JSON.stringify({ checks: { test: CHECK }, required_checks: ["test"] }),
  });
  const homes = connectAgents(box, model);
  const record = (agent) =>
    box.ok(["record", "--tool", agent, "--gate", "--yes", "--json"]).json.tasks.map(({ code }) => code);
  return { box, homes, record };
}

testWith("codex")("slipway and codex agree on whether the hooks are trusted", async () => {
  using model = new MockModel();
  const { box, homes, record } = gated(model);
  const file = join(homes.codex, "hooks.json");
  expect(record("codex")).toEqual(["hooks_untrusted"]);
  renameSync(file, join(box.home, "dotfile.json"));
  symlinkSync(join(box.home, "dotfile.json"), file);
  await trustHooks(box, homes.codex);
  const statuses = async () => [
    ...new Set((await hooksInCodex(box)).hooks.map(({ trustStatus }) => trustStatus)),
  ];
  expect([record("codex"), await statuses()]).toEqual([[], ["trusted"]]);

  const { hooks } = JSON.parse(readFileSync(file, "utf8"));
  hooks.Stop.unshift({ hooks: [{ type: "command", command: "true" }] });
  await Bun.write(file, JSON.stringify({ hooks }));
  expect([record("codex"), await statuses()]).toEqual([
    ["hooks_untrusted"],
    expect.arrayContaining(["untrusted"]),
  ]);
  await Bun.write(file, `\uFEFF${JSON.stringify({ hooks })}`);
  expect([record("codex"), await statuses()]).toEqual([["hooks_silenced"], []]);
});

testWith("claude")("slipway and claude agree that a comment in its settings silences the hooks", async () => {
  using model = new MockModel();
  const { box, homes, record } = gated(model);
  const file = join(homes.claude, "settings.json");
  await Bun.write(file, "// Mine\n{}\n");
  expect(record("claude")).toEqual(["hooks_silenced"]);
  expect((await runAgent(box, "claude", "Hello")).code).toBe(0);
  expect(box.ok(["history", "--json"]).json.conversations).toEqual([]);
});

for (const agent of ["claude", "codex"]) {
  testWith(agent)(`the gate sends ${agent} back until it runs the check, and twice at most`, async () => {
    using model = new MockModel([
      { run: "echo hello > greeting" },
      { say: "Done." },
      { run: CHECK },
      { say: "Checked." },
    ]);
    const { box, homes, record } = gated(model);
    record(agent);
    if (agent === "codex") await trustHooks(box, homes.codex);
    const { code, stderr, conversationId } = await runAgent(box, agent, "Greet");
    expect(code, stderr).toBe(0);
    expect(model.requests.map(({ text }) => text.includes("required checks have not passed"))).toEqual([
      false,
      false,
      true,
      true,
    ]);
    const { turns, checkRuns } = await conversationIn(box.root, conversationId);
    expect(turns).toMatchObject([{ status: "finished", reply: "Checked." }]);
    expect(checkRuns).toMatchObject([{ name: "test", exit_code: 0 }]);

    model.requests.length = 0;
    model.script = [{ run: "echo bye > greeting" }];
    await runAgent(box, agent, "Leave", { resume: conversationId });
    expect(model.requests).toHaveLength(4);
  });
}
