// `import` against what the real agents write.
import { expect } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { MockModel } from "../support/mock-model.ts";
import { AGENTS, connectAgents, runAgent } from "../support/real-agents.ts";
import { BINARY } from "../support/sandbox.ts";
import { testWith } from "../support/tools.ts";
import { DELEGATE, forkOf } from "../usage/support.ts";
import { ImportSandbox } from "./support.ts";

const PATCH = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: new.txt\n+new\n*** End Patch\nEND";

for (const agent of AGENTS) {
  testWith(agent)(
    `${agent}: edits, a subagent, an error and a fork in a worktree since removed`,
    async () => {
      const sandbox = new ImportSandbox();
      const linked = join(sandbox.base, "elsewhere");
      sandbox.git("worktree", "add", "--quiet", "-b", "fix", linked);
      const write = { name: "Write", input: { file_path: join(linked, "new.txt"), content: "new\n" } };
      const scripts = {
        Start: [
          { say: "Let me see.", run: "echo boom; exit 3" },
          agent === "claude" ? { tool: write } : { run: PATCH },
          ...DELEGATE[agent],
        ],
        Fail: [{ fail: "server" }],
        Fork: [{ run: "true" }, { say: "Forked." }],
      };
      using model = new MockModel(({ prompt }) => scripts[prompt]?.shift());
      connectAgents(sandbox, model);
      const served = () => ({
        input: model.served.input,
        output: model.served.output,
        cache_read: model.served.cacheRead,
        cache_write: model.served.cacheWrite5m + model.served.cacheWrite1h,
        cache_write_1h: model.served.cacheWrite1h,
      });

      const { conversationId: id } = await runAgent(sandbox, agent, "Start", { cwd: linked });
      const first = served();
      await runAgent(sandbox, agent, "Fail", { cwd: linked, resume: id });
      const fork = await runAgent(sandbox, agent, "Fork", { cwd: linked, ...forkOf(agent, id) });
      sandbox.git("worktree", "remove", "--force", linked);
      sandbox.git("branch", "-D", "fix");

      expect(sandbox.import()).toMatchObject({ unreadable_lines: 0, problems: [] });
      expect(await sandbox.turns(id)).toEqual([
        { status: "finished", prompts: ["Start"], commands: [["echo boom; exit 3", 3]], reply: "Done." },
        { status: "interrupted", prompts: ["Fail"], commands: [], reply: null },
      ]);
      expect(await sandbox.turns(fork.conversationId)).toEqual([
        { status: "finished", prompts: ["Fork"], commands: [["true", 0]], reply: "Forked." },
      ]);
      const { turns, place, changes, origin, isOpen } = await sandbox.conversation(id);
      expect([...turns[0].calls.values()].flatMap(({ began }) => began.paths ?? [])).toEqual(["new.txt"]);
      expect({ place, changes, origin, isOpen }).toMatchObject({
        place: { worktree: linked, branch: "fix" },
        changes: [],
        origin: "import",
        isOpen: false,
      });
      expect(sandbox.usage(id).totals).toEqual(first);
      expect(sandbox.usage(turns[0].id).totals).toEqual(first);
      expect(sandbox.usage(fork.conversationId).totals.output).toBe(served().output - first.output);
      expect(sandbox.usage().combined.totals).toEqual(served());
      expect(sandbox.import()).toMatchObject({ imported: [], unchanged: 2 });
    },
  );
}

for (const agent of AGENTS) {
  testWith(agent)(`${agent}: a turn that hooks recorded is not added again`, async () => {
    const sandbox = new ImportSandbox();
    const scripts = { Before: [{ run: "true" }], After: [{ run: "exit 3" }, ...DELEGATE[agent]] };
    using model = new MockModel(({ prompt }) => scripts[prompt]?.shift());
    connectAgents(sandbox, model);
    sandbox.env.PATH = dirname(BINARY) + delimiter + sandbox.env.PATH;
    const { conversationId: id } = await runAgent(sandbox, agent, "Before");
    sandbox.ok(["record", "--tool", agent, "--yes"]);
    const args = agent === "codex" ? ["--dangerously-bypass-hook-trust"] : [];
    await runAgent(sandbox, agent, "After", { resume: id, args });
    const recorded = await sandbox.turns(id);
    expect(recorded).toMatchObject([{ prompts: ["After"], commands: [["exit 3", 3]] }]);

    sandbox.import();
    expect(await sandbox.turns(id)).toEqual([
      { status: "finished", prompts: ["Before"], commands: [["true", 0]], reply: "Done." },
      ...recorded,
    ]);
    expect(sandbox.usage(id)).toMatchObject({
      totals: { output: model.served.output },
      replies_in_no_turn: 0,
    });
  });
}
