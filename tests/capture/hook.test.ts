// What the hook records of the payloads that agents send.
import { describe, expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { conversationPath } from "../support/conversations.ts";
import { Sandbox } from "../support/sandbox.ts";
import { changesOf, commandsOf, FakeAgent, filesUnder, listAsRecorded, recordedSandbox } from "./support.ts";

const TOKEN = `ghp_${"a1B2c3".repeat(6)}`;
const storeText = (box) => Object.values(filesUnder(join(box.root, ".git/slipway"))).join("\n");

describe.each(["claude", "codex"])("%s", (name) => {
  test("a turn has its prompt, commands, changes and reply", async () => {
    const box = recordedSandbox();
    box.git("config", "user.email", "person@example.invalid");
    const agent = new FakeAgent(box, { name });
    expect(agent.send("SessionStart", { source: "startup" })).toBeUndefined();
    agent.turn("Add a greeting", () => {
      agent.edit("hello.txt", "hello\n");
      box.write("mine.txt", "mine\n");
      agent.shell("echo more >> README.md");
      agent.shell("echo broken; exit 3");
    });
    agent.send("SessionEnd", { reason: "other" });

    const { turns, place, ...conversation } = await agent.recorded();
    expect(conversation).toMatchObject({ agent: name, origin: "hooks", isOpen: false, gaps: [] });
    expect(place).toMatchObject({ worktree: box.root, branch: "main", person: "person@example.invalid" });
    expect(turns).toMatchObject([{ status: "finished", prompts: ["Add a greeting"], reply: "Done." }]);
    expect(commandsOf(turns[0])).toEqual(["echo more >> README.md: 0", "echo broken; exit 3: 3"]);
    expect([...turns[0].calls.values()].map(({ ended }) => ended.output_tail)).toEqual([
      undefined,
      undefined,
      "broken\n",
    ]);
    expect(changesOf(turns[0])).toEqual([
      "hello.txt agent edit",
      "mine.txt outside",
      "README.md agent command",
    ]);
  });

  test("every hook fired twice records once", async () => {
    const agent = new FakeAgent(recordedSandbox(), { name });
    const send = agent.send.bind(agent);
    agent.send = (...event) => send(...event) ?? send(...event);
    agent.turn("Twice", () => {
      agent.edit("a.txt", "a\n");
      agent.shell("touch b.txt");
    });
    const { turns } = await agent.recorded();
    expect(turns).toMatchObject([{ prompts: ["Twice"], gaps: [] }]);
    expect(commandsOf(turns[0])).toEqual(["touch b.txt: 0"]);
    expect(changesOf(turns[0])).toEqual(["a.txt agent edit", "b.txt agent command"]);
  });

  test("a prompt typed meanwhile joins the turn, and the next turn closes one that never ended", async () => {
    const agent = new FakeAgent(recordedSandbox(), { name });
    agent.prompt("First");
    agent.send("UserPromptSubmit", { prompt: "And this" });
    agent.begin("Bash", { command: "rm README.md" });
    agent.box.exec(["rm", "README.md"]);
    agent.turn("Second");
    const { turns } = await agent.recorded();
    expect(turns).toMatchObject([
      { status: "interrupted", prompts: ["First", "And this"] },
      { status: "finished" },
    ]);
    expect(turns.map(changesOf)).toEqual([["README.md ambiguous"], []]);
  });

  test("a subagent's late work belongs to the turn that started it", async () => {
    const agent = new FakeAgent(recordedSandbox(), { name });
    const own = { agent_id: "sub", agent_type: "default", ...(name === "codex" && { turn_id: "its-own" }) };
    agent.turn("Delegate", () => agent.send("SubagentStart", own));
    agent.prompt("Meanwhile");
    agent.edit("late.txt", "late\n", own);
    agent.send("SubagentStop", { ...own, last_assistant_message: "Its own reply" });
    const { turns } = await agent.recorded();
    expect(turns).toMatchObject([{ reply: "Done." }, { status: "open", reply: null }]);
    expect(turns.map(changesOf)).toEqual([["late.txt agent edit"], []]);
  });

  test("what a person edits while an edit waits for permission is not the agent's", async () => {
    const box = recordedSandbox();
    const agent = new FakeAgent(box, { name });
    box.commit({ "a.txt": "one\ntwo\n" });
    agent.prompt("Edit");
    const patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+ONE\n*** End Patch\n";
    const call =
      name === "claude"
        ? agent.begin("Edit", { file_path: join(box.root, "a.txt") })
        : agent.begin("apply_patch", { command: patch });
    agent.send("PermissionRequest", { ...call, tool_use_id: undefined });
    expect((await agent.recorded()).waiting.reason).toBe("permission");
    box.write("a.txt", "ONE\ntwo\nmine\n");
    agent.send("PostToolUse", { ...call, tool_response: { originalFile: "one\ntwo\nmine\n" } });
    const { turns, waiting } = await agent.recorded();
    expect(waiting).toBeUndefined();
    expect(changesOf(turns[0])).toEqual(["a.txt outside", "a.txt agent edit"]);
  });
});

describe("claude's own ways", () => {
  const notice = (call, summary) =>
    `<task-notification>\n<tool-use-id>${call.tool_use_id}</tool-use-id>\n<summary>${summary}</summary>\n</task-notification>`;

  test("an excused failure is exit code 1, and an interrupted command has none", async () => {
    const agent = new FakeAgent(recordedSandbox());
    agent.prompt("Search");
    const excused = { returnCodeInterpretation: "No matches found" };
    agent.send("PostToolUse", { ...agent.begin("Bash", { command: "grep x y" }), tool_response: excused });
    agent.send("PostToolUseFailure", {
      ...agent.begin("Bash", { command: "sleep 9" }),
      error: "Interrupted",
    });
    expect(commandsOf((await agent.recorded()).turns[0])).toEqual(["grep x y: 1", "sleep 9: null"]);
  });

  test("a background command ends with its notification, which is no prompt", async () => {
    const agent = new FakeAgent(recordedSandbox());
    agent.prompt("Build");
    const call = agent.begin("Bash", { command: "make", run_in_background: true });
    agent.send("PostToolUse", { ...call, tool_response: { backgroundTaskId: "b1" } });
    agent.send("PostToolBatch", { tool_calls: [call] });
    agent.stop("Started.", { background_tasks: [{ id: "b1" }] });
    agent.box.write("built.txt", "built\n");
    agent.prompt(notice(call, 'Background command "make" failed with exit code 5'));
    agent.stop("It failed.");
    const { turns } = await agent.recorded();
    expect(turns).toMatchObject([{ prompts: ["Build"], reply: "It failed." }]);
    expect(commandsOf(turns[0])).toEqual(["make: 5"]);
    expect(changesOf(turns[0])).toEqual(["built.txt ambiguous"]);
  });

  test("codex's times for a command include its wait for permission, and its duration does not", async () => {
    const agent = new FakeAgent(recordedSandbox(), { name: "codex" });
    agent.prompt("Tag it");
    const call = agent.begin("Bash", { command: "touch made.txt" });
    const started_at_ms = Date.now();
    agent.send("PermissionRequest", { tool_name: "Bash" });
    agent.box.write("mine.txt", "mine\n");
    await Bun.sleep(500);
    const completed_at_ms = Date.now();
    agent.box.write("made.txt", "");
    const item = {
      type: "CommandExecution",
      id: call.tool_use_id,
      exit_code: 0,
      duration: { secs: 0, nanos: 0 },
    };
    agent.log({
      type: "event_msg",
      payload: { type: "item_completed", item, started_at_ms, completed_at_ms },
    });
    agent.send("PostToolUse", call);
    expect(changesOf((await agent.recorded()).turns[0]).sort()).toEqual([
      "made.txt agent command",
      "mine.txt outside",
    ]);
  });

  test("a refused command does not cloud what a person edits", async () => {
    const agent = new FakeAgent(recordedSandbox());
    agent.prompt("Clean up");
    const call = agent.begin("Bash", { command: "git clean -fd" });
    agent.send("PermissionRequest", { tool_name: "Bash" });
    agent.send("PostToolBatch", { tool_calls: [call] });
    agent.box.write("mine.txt", "mine\n");
    agent.stop();
    expect(changesOf((await agent.recorded()).turns[0])).toEqual(["mine.txt outside"]);
  });

  test("a question waits for its answer, and a tool that only reads is recorded by name", async () => {
    const agent = new FakeAgent(recordedSandbox());
    agent.prompt("Ask me");
    const call = agent.begin("AskUserQuestion", {});
    expect((await agent.recorded()).waiting.reason).toBe("answer");
    agent.send("PostToolUse", call);
    expect((await agent.recorded()).waiting).toBeUndefined();
    agent.send("StopFailure", { error: "rate_limit" });
    const [turn] = (await agent.recorded()).turns;
    expect(turn.status).toBe("interrupted");
    expect([...turn.calls.values()]).toMatchObject([{ began: { tool: "AskUserQuestion", kind: "read" } }]);
    expect(readdirSync(conversationPath(agent.box.root, agent.id, ".")).sort()).toEqual([
      "conversation.json",
      "journal.jsonl",
    ]);
  });

  test.each([
    ["Cursor", { cursor_version: "3.0.0", conversation_id: "c" }],
    ["Copilot", { timestamp: "2026-07-01T09:00:00Z", transcript_path: undefined }],
  ])("a payload that %s sends to claude's hook is never claude's", (_, fields) => {
    const box = recordedSandbox();
    const before = filesUnder(box.base);
    new FakeAgent(box).send("UserPromptSubmit", { prompt: "Hello", ...fields });
    expect(filesUnder(box.base)).toEqual(before);
  });
});

describe("codex's own ways", () => {
  test("an exit code is unknown until the rollout has it, even after the turn", async () => {
    const agent = new FakeAgent(recordedSandbox(), { name: "codex" });
    agent.prompt("Test");
    agent.send("PostToolUse", { ...agent.begin("Bash", { command: "ephemeral" }), transcript_path: null });
    const unpolled = agent.begin("Bash", { command: "slow" });
    const killed = agent.begin("Bash", { command: "endless" });
    agent.send("Interrupt");
    agent.logCommand(unpolled, 4, "x".repeat(100_000));
    agent.logCommand(killed, -1);
    agent.send("SessionEnd", { reason: "other" });
    const [turn] = (await agent.recorded()).turns;
    expect(turn.status).toBe("interrupted");
    expect(commandsOf(turn)).toEqual(["ephemeral: null", "slow: 4", "endless: null"]);
  });

  test("a patch that is typed as a command is an edit, and leaves no call open", async () => {
    const agent = new FakeAgent(recordedSandbox(), { name: "codex" });
    agent.turn("Patch", () => {
      const { tool_use_id } = agent.begin("Bash", { command: "apply_patch <<E" });
      agent.edit("a.txt", "a\n", { parent_tool_use_id: tool_use_id });
      agent.box.write("mine.txt", "mine\n");
    });
    expect(changesOf((await agent.recorded()).turns[0])).toEqual(["a.txt agent edit", "mine.txt outside"]);
  });
});

test("without IDs, each prompt begins a turn and each end finds its call", async () => {
  const agent = new FakeAgent(recordedSandbox());
  const bash = (command) => ({ tool_name: "Bash", tool_input: { command } });
  agent.send("UserPromptSubmit", { prompt: "First" });
  agent.send("UserPromptSubmit", { prompt: "Second" });
  for (const command of ["lint", "test"]) agent.send("PreToolUse", bash(command));
  agent.box.write("a.txt", "a\n");
  agent.endCommand(bash("lint"), 1);
  agent.endCommand(bash("test"), 2);
  agent.endCommand(bash("test"), 2);
  agent.stop();
  agent.send("UserPromptSubmit", { prompt: "Second" });
  const { turns } = await agent.recorded();
  expect(turns.map(({ status }) => status)).toEqual(["interrupted", "finished", "open"]);
  expect(commandsOf(turns[1])).toEqual(["lint: 1", "test: 2"]);
  expect(changesOf(turns[1])).toEqual(["a.txt agent command"]);
});

describe("what is kept out", () => {
  test("credentials never reach the store, and long texts are cut", async () => {
    const agent = new FakeAgent(recordedSandbox());
    agent.turn(
      `Use ${TOKEN}`,
      () => agent.shell(`echo ${TOKEN}; exit 1`),
      `${TOKEN} ${"long ".repeat(20_000)}`,
    );
    const [turn] = (await agent.recorded()).turns;
    expect(turn.prompts[0]).toStartWith("Use [REDACTED:");
    expect(turn.reply).toEndWith("characters cut]");
    expect(storeText(agent.box)).not.toContain(TOKEN);
  });

  test("--no-text and --no-files keep no word and no content", async () => {
    const agent = new FakeAgent(recordedSandbox({ text: false, files: false }));
    agent.turn("marigold", () => agent.shell("echo marigold | tee a.txt; exit 2"), "marigold");
    const { turns, gaps } = await agent.recorded();
    expect([turns[0].prompts, turns[0].reply, gaps]).toEqual([[], null, []]);
    expect(commandsOf(turns[0])).toEqual(["undefined: 2"]);
    expect(changesOf(turns[0])).toEqual(["a.txt agent command"]);
    expect(storeText(agent.box)).not.toContain("marigold");
    expect(readdirSync(join(agent.box.root, ".git/slipway"))).not.toContain("snapshots");
  });

  test("the user's cap deletes the oldest snapshots, and a repository's does not", () => {
    const box = recordedSandbox();
    const agent = new FakeAgent(box);
    const stored = () => readdirSync(join(box.root, ".git/slipway/snapshots/objects")).length;
    const edit = (name) => agent.edit(name, crypto.getRandomValues(Buffer.alloc(200_000)).toString("hex"));
    box.commit({ ".slipway/config.json": '{"snapshot_cap_mib": 1}' });
    agent.prompt("Fill it");
    for (const name of "abcdef") edit(name);
    expect(stored()).toBe(6);
    box.input("home/.config/slipway/config.json", '{"snapshot_cap_mib": 1}');
    edit("g");
    expect(stored()).toBeLessThan(6);
  });

  test("in a repository that is not recorded, and outside any, nothing is run or written", () => {
    const box = new Sandbox();
    const git = box.input("bin/git", `#!/bin/sh\ntouch "${box.base}/ran"\n`);
    box.exec(["chmod", "+x", git]);
    listAsRecorded(box, {}, new Sandbox().root);
    const before = filesUnder(box.base);
    box.env.PATH = `${join(git, "..")}:${box.env.PATH}`;
    for (const cwd of [box.root, box.home]) {
      const agent = new FakeAgent(box, { cwd });
      expect(agent.turn("Hello", () => agent.shell("true"))).toBeUndefined();
      expect(box.slipway(["hook", "claude"], { cwd, input: "garbage" })).toMatchObject({
        code: 0,
        stdout: "",
      });
    }
    expect(filesUnder(box.base)).toEqual(before);
  });

  test("the help does not list it, and a session with no prompt leaves nothing", () => {
    const box = recordedSandbox();
    expect(box.ok(["--help"]).stdout).not.toMatch(/^\s*hook\b/m);
    const agent = new FakeAgent(box);
    agent.send("SessionStart", { source: "startup" });
    agent.send("SessionEnd", { reason: "other" });
    expect(readdirSync(join(box.root, ".git"))).not.toContain("slipway");
  });
});

describe("an agent that moves", () => {
  test("each repository records what happened there", async () => {
    const [box, other] = [recordedSandbox(), new Sandbox()];
    listAsRecorded(box, {}, other.root);
    const agent = new FakeAgent(box);
    agent.prompt("Both");
    agent.edit(join(other.root, "far.txt"), "far\n");
    const call = agent.begin("Bash", { command: "touch near.txt; cd elsewhere" });
    box.write("near.txt", "");
    agent.cwd = other.root;
    agent.endCommand(call);
    agent.stop();
    const [[here], [there]] = [(await agent.recorded()).turns, (await agent.recorded(other.root)).turns];
    expect(here).toMatchObject({ prompts: ["Both"], status: "finished" });
    expect([changesOf(here), changesOf(there)]).toEqual([["near.txt agent command"], ["far.txt agent edit"]]);
    expect(there.prompts).toEqual([]);
  });

  test("a subdirectory, a linked worktree and a nested repository are one conversation", async () => {
    const box = recordedSandbox();
    const [sub, linked] = [join(box.root, "sub"), join(box.base, "linked")];
    mkdirSync(sub);
    box.git("worktree", "add", "--quiet", "-b", "side", linked);
    box.git("init", "--quiet", "sub/nested");
    const agent = new FakeAgent(box, { cwd: sub });
    agent.turn("Below", () => agent.edit("a.txt", "a\n"));
    agent.cwd = join(sub, "nested");
    agent.turn("Nested");
    agent.cwd = linked;
    agent.turn("Beside", () => agent.shell("touch b.txt"));
    const { turns } = await agent.recorded();
    expect(turns.map(({ place }) => [place.worktree, place.branch, place.directory])).toEqual([
      [box.root, "main", sub],
      [box.root, "main", sub],
      [linked, "side", sub],
    ]);
    expect(turns.map(changesOf)).toEqual([["sub/a.txt agent edit"], [], ["b.txt agent command"]]);
    expect(readdirSync(join(sub, "nested/.git"))).not.toContain("slipway");
  });

  test("the empty .git that codex's sandbox makes in a subdirectory is no repository", async () => {
    const box = recordedSandbox();
    mkdirSync(join(box.root, "sub/.git"), { recursive: true });
    const agent = new FakeAgent(box, { name: "codex", cwd: join(box.root, "sub") });
    agent.turn("Below", () => {
      agent.edit("a.txt", "a\n");
      agent.shell("touch b.txt");
    });
    const { turns, gaps } = await agent.recorded();
    expect([changesOf(turns[0]), gaps]).toEqual([["sub/a.txt agent edit", "sub/b.txt agent command"], []]);
    box.ok(["undo", "--yes"], { cwd: agent.cwd });
    expect(box.git("status", "--porcelain")).toBe("");
  });
});

describe("Runs", () => {
  test("a conversation that takes a step is linked to the Run, whose journal does not change for it", async () => {
    const box = recordedSandbox();
    const agent = new FakeAgent(box);
    agent.prompt("Start a Run");
    const { run_id } = box.ok(["run", "--json", "Export"], { env: agent.env }).json;
    box.ok(["done", "-m", "Read"], { env: agent.env });
    agent.stop();
    expect(box.ok(["show", agent.id, "--json"]).json.runs).toMatchObject([{ id: run_id }]);
    expect(box.ok(["show", run_id, "--json"]).json.conversations).toMatchObject([{ id: agent.id }]);
    expect(readFileSync(box.runPath(run_id, "journal.jsonl"), "utf8")).not.toContain(agent.id);
  });

  test.each(["compact", "resume"])("after a %s, the agent is told of the live Run", (source) => {
    const box = recordedSandbox();
    const agent = new FakeAgent(box);
    expect(agent.send("SessionStart", { source })).toBeUndefined();
    const { run_id } = box.start(`Export orders. ${"In detail. ".repeat(2000)}`);
    expect(agent.send("SessionStart", { source: "startup" })).toBeUndefined();
    const { hookEventName, additionalContext } = agent.send("SessionStart", { source }).hookSpecificOutput;
    expect(hookEventName).toBe("SessionStart");
    for (const part of [run_id, "Export orders.", "Step 1, orient"])
      expect(additionalContext).toContain(part);
    expect(Buffer.byteLength(additionalContext)).toBeLessThan(9000);
    box.ok(["stop", run_id]);
    expect(agent.send("SessionStart", { source })).toBeUndefined();
  });
});

test("after Escape, of which only the transcript tells, claude is no longer shown as waiting", () => {
  const agent = new FakeAgent(recordedSandbox());
  const states = () => {
    const { conversations, activity } = agent.box.ok(["history", "--json"]).json;
    const shown = agent.box.ok(["show", agent.id, "--json"]).json;
    return [conversations[0].activity, shown.activity, ...activity].map(({ state }) => state);
  };
  agent.prompt("Clean up");
  agent.send("PermissionRequest", agent.begin("Bash", { command: "rm -r src" }));
  expect(states()).toEqual(Array(3).fill("waiting_for_permission"));
  agent.log({ type: "user", message: { content: "[Request interrupted by user for tool use]" } });
  expect(states()).toEqual(["idle", "idle"]);
  agent.prompt("Go on");
  expect(states()).toEqual(Array(3).fill("working"));
});
