import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { FakeAgent, recordedSandbox } from "./support.ts";

test("doctor follows recording from consent to damage", () => {
  const box = new Sandbox();
  const findings = () =>
    Object.fromEntries(
      box
        .ok(["doctor", "--json"])
        .json.checks.filter(({ name }) => /^(recording|conversations|claude hooks)$/.test(name))
        .map(({ code, detail }) => [code, detail]),
    );
  expect(findings()).toEqual({});
  box.ok(["record", "--tool", "claude", "--yes"]);
  expect(findings().hooks_installed).toContain("Not heard here yet");
  expect(box.ok(["status"]).stdout).toStartWith("Recording is on");

  const agent = new FakeAgent(box);
  agent.turn("Hello");
  box.ok(["hook", "claude"], { input: `{"session_id":"${agent.id}",` });
  agent.prompt("Again");
  box.write(".claude/settings.local.json", '{"disableAllHooks": true}');
  expect(findings()).toMatchObject({
    hooks_installed: expect.stringContaining("Last heard"),
    hooks_silenced: expect.stringContaining("settings.local.json"),
    conversations_verified: "1 conversation verified.",
    conversation_gaps: expect.stringContaining(agent.id),
    hook_faults: expect.stringContaining("claude"),
  });

  box.ok(["record", "--off"]);
  const journal = join(box.root, ".git/slipway/conversations", agent.id, "journal.jsonl");
  writeFileSync(journal, readFileSync(journal, "utf8").replace("Done.", "Gone."));
  expect(Object.keys(findings())).toEqual(
    expect.arrayContaining(["recording_not_listed", "conversation_damaged"]),
  );
});

test("doctor takes nothing that recording leaves for the residue of an older tool", () => {
  const box = recordedSandbox();
  const [kept, pruned] = [new FakeAgent(box), new FakeAgent(box)];
  pruned.turn("Hello");
  kept.turn("Use marigold-pie", () => kept.edit("a.txt", "a\n"));
  box.ok(["hook", "claude"], { input: "garbage" });
  box.ok(["undo", "--yes"]);
  box.ok(["redact", "--all", "--secret-file", box.input("secret", "marigold-pie")]);
  box.ok(["prune", "--conversations", pruned.id, "--yes"]);
  box.ok(["history"]);
  const { checks } = box.ok(["doctor", "--json"]).json;
  expect(checks.filter(({ name }) => name === "legacy_runstore")).toEqual([]);
});
