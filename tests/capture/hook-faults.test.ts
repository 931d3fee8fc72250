// Whatever goes wrong, the agent goes on, and what was not recorded is reported.
import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readHookFaults } from "../../src/capture/hook/faults.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";
import { conversationPath } from "../support/conversations.ts";
import { faultTest, fullDiskTest, onFullDisk, savepoint, sweep } from "../support/faults.ts";
import { UNDER_DENO } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { changesOf, commandsOf, FakeAgent, filesUnder, recordedSandbox } from "./support.ts";

const SILENT = { code: 0, stdout: "", stderr: "" };

function inTurn(options?) {
  const box = recordedSandbox();
  const agent = new FakeAgent(box, options);
  agent.prompt("First");
  const path = (file) => conversationPath(box.root, agent.id, file);
  const waiting = () => readdirSync(path(".")).filter((name) => name.startsWith("pending-"));
  const faults = () => readHookFaults(join(box.root, ".git")).map(({ reason }) => reason);
  return { box, agent, path, waiting, faults };
}

const reasonsOf = ({ gaps }) => gaps.map(({ reason }) => reason);

test("garbage is noted for doctor, and is a gap in the conversation that it names", async () => {
  const { box, agent, faults } = inTurn();
  const cut = agent.invocation("UserPromptSubmit", { prompt: "marigold" })[1].input.slice(0, -2);
  const inputs = ["", "\0\xff", "null", "[1]", "{}{", "[".repeat(100_000), cut];
  for (const input of inputs) expect(box.slipway(["hook", "claude"], { input })).toMatchObject(SILENT);
  expect(faults()).toEqual(inputs.map(() => "payload_unreadable"));
  expect(reasonsOf(await agent.recorded())).toEqual(["payload_unreadable"]);
  expect(JSON.stringify(filesUnder(join(box.root, ".git/slipway")))).not.toContain("marigold");
});

test("unknown agents, events and fields, and fields of the wrong type, are tolerated", async () => {
  const { box, agent, faults } = inTurn();
  for (const args of [[], ["nobody"], ["--help"], ["claude", "--json"]])
    expect(box.slipway(["hook", ...args], { input: "{}" })).toMatchObject(SILENT);
  agent.send("SomethingNew", { more: 1 });
  for (const event of ["PreToolUse", "PostToolUse", "PostToolBatch"])
    agent.send(event, { tool_name: "Write", tool_input: 7, tool_calls: [null], duration_ms: "x", cwd: [] });
  agent.stop("Done.", { more: { deep: true } });
  expect((await agent.recorded()).turns).toMatchObject([{ status: "finished" }]);
  expect(faults()).toEqual([]);
});

test("a payload of 50 MB is recorded, cut", async () => {
  const { agent, path } = inTurn();
  agent.prompt("lorem ipsum ".repeat(4_400_000));
  expect((await agent.recorded()).turns[1].prompts[0]).toEndWith("characters cut]");
  expect(readFileSync(path("journal.jsonl")).length).toBeLessThan(50_000);
});

test("an ID that could name another path writes nothing there", () => {
  const { box, faults } = inTurn();
  const outsideFaults = () =>
    Object.keys(filesUnder(box.base)).filter((path) => !path.includes("hook-faults"));
  const before = outsideFaults();
  const ids = ["../../../escaped", "..", "/absolute", "a/b", "a\0b", "x".repeat(300), ""];
  for (const id of ids) new FakeAgent(box, { id }).prompt("Hello");
  expect(outsideFaults().sort()).toEqual(before.sort());
  expect(faults()).toHaveLength(ids.length);
});

test("nothing is written through a symlink in the store", () => {
  const { box, agent, path } = inTurn();
  const moved = join(box.base, "moved");
  renameSync(path("."), moved);
  symlinkSync(moved, path("."));
  const before = filesUnder(moved);
  agent.send("PostToolUse", { tool_name: "Read", tool_use_id: "r" });
  agent.stop();
  expect(filesUnder(moved)).toEqual(before);
});

test("under a held lock a record waits, readers see it, and the next hook appends it", async () => {
  const { agent, path, waiting, faults } = inTurn();
  {
    using _ = nativeDisk().tryLock(path("."), "exclusive");
    agent.edit("a.txt", "a\n");
  }
  expect(waiting()).toHaveLength(2);
  expect(changesOf((await agent.recorded()).turns[0])).toEqual(["a.txt agent edit"]);
  agent.stop();
  expect([waiting(), faults()]).toEqual([[], []]);
  expect(changesOf((await agent.recorded()).turns[0])).toEqual(["a.txt agent edit"]);
});

test("a Git that hangs costs the look, and neither the event nor the agent's patience", async () => {
  const { box, agent } = inTurn({ name: "codex" });
  const git = box.input("bin/git", "#!/bin/sh\nexec sleep 600\n");
  box.exec(["chmod", "+x", git]);
  box.env.PATH = `${join(git, "..")}:${box.env.PATH}`;
  agent.send("Interrupt");
  const conversation = await agent.recorded();
  expect(conversation.turns[0].status).toBe("interrupted");
  expect(reasonsOf(conversation)).toEqual(["look_missed"]);
});

test("a damaged journal is left as it is, and what follows waits until it is whole", async () => {
  const { agent, path, faults } = inTurn();
  const whole = readFileSync(path("journal.jsonl"), "utf8");
  writeFileSync(path("journal.jsonl"), whole.replace("First", "Wrong"));
  agent.stop();
  expect(readFileSync(path("journal.jsonl"), "utf8")).toBe(whole.replace("First", "Wrong"));
  expect(faults()).toEqual(["conversation_journal_invalid"]);

  writeFileSync(path("journal.jsonl"), whole);
  appendFileSync(path("journal.jsonl"), '{"hash":"an append that was cut');
  agent.prompt("Second");
  expect((await agent.recorded()).turns).toMatchObject([{ status: "finished" }, { prompts: ["Second"] }]);
});

fullDiskTest("on a full disk the agent goes on, and the loss is a gap", async () => {
  const { box, agent, faults } = inTurn();
  const stop = agent.invocation("Stop", { last_assistant_message: "word ".repeat(4000) });
  expect(onFullDisk(box, ...stop)).toMatchObject(SILENT);
  expect(reasonsOf(await agent.recorded())).toContain("record_lost");
  expect(faults()).toContain("ENOSPC");
  agent.turn("Second", () => agent.edit("a.txt", "a\n"));
  expect(changesOf((await agent.recorded()).turns[1])).toEqual(["a.txt agent edit"]);
});

faultTest("a kill at any write of a conversation's first hook leaves it able to go on", async () => {
  const agent = new FakeAgent(recordedSandbox());
  const [args, options] = agent.invocation("UserPromptSubmit", { prompt: "First", prompt_id: "first" });
  const check = async () => {
    agent.prompt("Second");
    expect((await agent.recorded()).turns.at(-1).prompts).toEqual(["Second"]);
  };
  await sweep(agent.box, args, check, { ...options, faults: ["KILL"] });
});

faultTest("a kill or a failure at any write loses no change, and repeats none", async () => {
  const { box, agent } = inTurn();
  const call = agent.begin("Bash", { command: "edit" });
  agent.send("PostToolUse", { tool_name: "Read", tool_use_id: "waits" });
  box.write("README.md", "changed\n");
  const [args, options] = agent.invocation("PostToolUse", call);
  const check = async (result, fault) => {
    if (fault.name !== "KILL") expect(result).toMatchObject(SILENT);
    agent.stop();
    const [turn] = (await agent.recorded()).turns;
    expect([...turn.calls.keys()]).toEqual([call.tool_use_id, "waits"]);
    expect(changesOf(turn)).toEqual([expect.stringMatching(/^README.md (agent command|ambiguous)$/)]);
  };
  // Each round runs on a copy, whose files have new times. So must the rehearsal.
  savepoint(box.base)();
  await sweep(box, args, check, options);
});

test("sixteen hooks at once lose nothing, even of a conversation that none has begun", async () => {
  const box = recordedSandbox();
  const agent = new FakeAgent(box);
  agent.turnKey = "only";
  const names = Array.from({ length: 16 }, (_, index) => `file-${index}`).sort();
  async function atOnce(event) {
    const hooks = names.map((name) => {
      const call = { tool_name: "Bash", tool_input: { command: name }, tool_use_id: name };
      return box.spawn(...agent.invocation(event, call)).done;
    });
    for (const result of await Promise.all(hooks)) expect(result).toMatchObject(SILENT);
  }
  await atOnce("PreToolUse");
  for (const name of names) box.write(name, name);
  await atOnce("PostToolUse");
  const { turns, gaps } = await agent.recorded();
  expect([turns.length, gaps]).toEqual([1, []]);
  expect(commandsOf(turns[0]).sort()).toEqual(names.map((name) => `${name}: 0`).sort());
  expect(changesOf(turns[0]).sort()).toEqual(names.map((name) => `${name} agent command`));
});

testWith("deno")("under Deno, the hook takes turns with the executable", async () => {
  const { agent } = inTurn();
  agent.program = UNDER_DENO;
  agent.shell("touch a.txt; exit 3");
  agent.program = undefined;
  agent.stop();
  const [turn] = (await agent.recorded()).turns;
  expect([commandsOf(turn), changesOf(turn)]).toEqual([["touch a.txt; exit 3: 3"], ["a.txt agent command"]]);
});
