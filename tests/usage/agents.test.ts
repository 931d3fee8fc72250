// The readers against what the real agents write.
import { expect } from "bun:test";
import { MockModel } from "../support/mock-model.ts";
import { AGENTS, connectAgents, runAgent } from "../support/real-agents.ts";
import { testWith } from "../support/tools.ts";
import { DELEGATE, forkOf, UsageSandbox } from "./support.ts";

for (const agent of AGENTS) {
  testWith(agent)(
    `${agent}: a Run through a subagent, a resume and a fork has what the model served`,
    async () => {
      const sandbox = new UsageSandbox();
      // codex runs commands in a login shell, which may reset PATH.
      const [program, ...rest] = sandbox.program;
      const command = [Bun.which(program), ...rest].map(Bun.$.escape).join(" ");
      const slipway = (args) => ({ run: `${command} ${args}` });
      const goOn = slipway("done -m Read --then clarify --brief More");
      const scripts = {
        Start: [slipway("run --track-usage -- Export"), ...DELEGATE[agent], goOn],
        Resume: [goOn],
        Fork: [slipway("done -m Read"), slipway("done -m Summary")],
      };
      let beforeTheRun = null;
      let bySubagent = 0;
      using model = new MockModel(({ prompt, results, text }) => {
        if (prompt === "Start" && results.length === 1) beforeTheRun = { ...model.served };
        if (!text.includes('"Start"')) bySubagent++;
        return scripts[prompt]?.shift() ?? { say: "Done." };
      });
      connectAgents(sandbox, model);

      const { conversationId } = await runAgent(sandbox, agent, "Start");
      await runAgent(sandbox, agent, "Resume", { resume: conversationId });
      await runAgent(sandbox, agent, "Fork", forkOf(agent, conversationId));
      const served = (kind) => model.served[kind] - beforeTheRun[kind];
      const expected = {
        input: served("input"),
        output: served("output"),
        cache_read: served("cacheRead"),
        cache_write: served("cacheWrite5m") + served("cacheWrite1h"),
        cache_write_1h: served("cacheWrite1h"),
      };
      const { run_id } = sandbox.usage("sync");
      expect(sandbox.status(run_id).state).toBe("ended");
      expect(bySubagent).toBeGreaterThan(0);
      expect(sandbox.usage(run_id)).toMatchObject({
        totals: expected,
        unreadable_lines: 0,
        actions_without_usage: 0,
        gaps: [],
      });

      await runAgent(sandbox, agent, "Something else", { resume: conversationId });
      expect(sandbox.usage("sync").added.output).toBe(0);
    },
  );
}
