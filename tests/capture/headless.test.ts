// Whole conversations of the real agents without a terminal, as the reports tell them afterwards.
import { describe, expect } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { byKind, THEN_IMPLEMENT, until } from "../drive/stage.ts";
import { AGENTS } from "../support/real-agents.ts";
import { testWith } from "../support/tools.ts";
import { busyTurn, RecordingStage, waitingFor, writing } from "./recording-stage.ts";

describe.each(AGENTS)("%s", (agent) => {
  testWith(agent, "setsid")(
    "a busy turn, a kill, an API error and a compaction, in a linked worktree's subdirectory",
    async () => {
      using stage = new RecordingStage();
      stage.commit({ "src/old.txt": "old\n" });
      const linked = stage.worktree("linked");
      const cwd = join(linked, "src");
      await stage.record(agent);

      const busy = busyTurn(stage, agent, cwd);
      const id = await stage.turn(agent, "Build it", busy.replies, { cwd });

      const doomed = `rm old.txt; ${waitingFor(join(stage.base, "killed"))}`;
      const kill = async (child) => {
        await until(() => !existsSync(join(cwd, "old.txt")));
        expect((await stage.call(["status"])).stdout).toContain("working");
        // The whole group, since `codex` is only a launcher.
        process.kill(-child.pid, "SIGKILL");
        await child.exited;
        stage.input("killed", "");
      };
      await stage.turn(agent, "Clean up", [{ run: doomed }], {
        cwd,
        resume: id,
        via: ["setsid"],
        onSpawn: kill,
      });
      await stage.turn(agent, "Try again", [{ fail: "server" }], { cwd, resume: id });
      expect((await stage.json(["history"])).activity).toEqual([]);

      stage.ok(["run", "--json", "--", "Teach the parser Esperanto"], { cwd });
      const before = stage.model.requests.length;
      await stage.turn(agent, "Go on", [{ run: "true", fillsContext: true }], { cwd, resume: id });
      const [resumed, compacted] = [stage.model.requests[before].text, stage.model.requests.at(-1).text];
      expect(resumed).toContain("Esperanto");
      expect(compacted).toContain("Esperanto");
      expect(compacted).not.toContain("echo a > a.txt");

      expect(await stage.turns(id)).toEqual([
        { ...busy.recorded, prompts: ["Build it"], reply: "Done." },
        {
          status: "interrupted",
          prompts: ["Clean up"],
          reply: null,
          commands: [`${doomed}: null`],
          changes: ["src/old.txt ambiguous"],
        },
        { status: "interrupted", prompts: ["Try again"], reply: null, commands: [], changes: [] },
        { status: "finished", prompts: ["Go on"], reply: "Done.", commands: ["true: 0"], changes: [] },
      ]);
      expect((await stage.json(["show", id])).reopen.directory).toBe(cwd);
      expect(await stage.conversations()).toMatchObject([{ id, agent, title: "Build it", worktree: linked }]);
      await stage.expectTokensAsServed();
      await stage.expectImportToChangeNothing();
    },
  );
});

testWith(...AGENTS)(
  "of two agents at once, each has its edits, and what their commands changed is ambiguous",
  async () => {
    using stage = new RecordingStage();
    await stage.record(...AGENTS);
    const [claude, codex] = await Promise.all([
      stage.turn("claude", "Wait", [{ run: `touch first; ${waitingFor(join(stage.base, "over"))}` }]),
      stage
        .turn("codex", "Join in", [
          () => until(() => existsSync(join(stage.root, "first")) && writing("codex", stage.root, "patched")),
          { run: "touch second" },
        ])
        .finally(() => stage.input("over", "")),
    ]);
    const changes = async (id) => (await stage.turns(id)).flatMap(({ changes }) => changes);
    expect(await changes(claude)).toEqual(["first agent command", "second ambiguous"]);
    expect(await changes(codex)).toEqual(["patched agent edit", "second ambiguous"]);
    await stage.expectTokensAsServed();
  },
);

testWith("codex")("codex under drive is recorded, linked to its Run and counted once", async () => {
  using stage = new RecordingStage();
  stage.model.script = byKind({ orient: [THEN_IMPLEMENT], implement: [{ run: "echo hello > greeting" }] });
  await stage.record("codex");
  const { last } = await stage.drive(["--agent", "codex", "--allow-shell", "--", "Greet the world"]);
  const linked = (await stage.json(["show", last.run_id])).conversations.map(({ id }) => id);
  expect((await stage.conversations()).map(({ id }) => id).sort()).toEqual(linked.toSorted());
  const turns = (await Promise.all(linked.map((id) => stage.turns(id)))).flat();
  expect(turns.flatMap(({ changes }) => changes)).toEqual(["greeting agent command"]);
  await stage.expectTokensAsServed();
  await stage.expectImportToChangeNothing();
});
