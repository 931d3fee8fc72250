import { Driver } from "../../drive/driver.ts";
import { verdict } from "../../drive/verdict.ts";
import { interruptibly } from "../../platform/signals.ts";
import { defineCommand } from "../command.ts";
import { askPerson } from "../drive/ask.ts";
import { DRIVE_ARGS, termFlags } from "../drive/flags.ts";
import { conclusion, jsonReporter, proseReporter } from "../drive/reporter.ts";
import { setUp } from "../drive/set-up.ts";
import { agentNames } from "../input/agent-flags.ts";
import { finishStep } from "../replies.ts";

export default defineCommand({
  description: `Have ${agentNames("headless").join(" or ")} take a Run to its end, with nobody watching`,
  examples: [
    'drive --agent claude -- "Add a CSV export"',
    "drive --agent codex --issue 12 --allow-checks --json",
    "drive add-a-csv-export --agent-home ~/.claude-work --max-cost 5",
  ],
  args: DRIVE_ARGS,
  async run(args, context) {
    const { plan, footing, terms } = await setUp(args, context);
    using _ = footing;
    const { repository, run } = footing;
    using reporter = context.json ? jsonReporter(run) : proseReporter(run);
    const { agent, place } = plan;
    reporter.tell({
      type: "started",
      slug: run.slug,
      agent: agent.name,
      agent_home: place.home,
      work_dir: place.workDir,
      has_shell: agent.isSandboxed || terms.allowShell,
    });

    const onStep = (stepped: typeof run) => finishStep(repository, stepped, context.name);
    const driver = new Driver({ plan, footing, terms, onProgress: reporter.tell, onStep });
    // Ctrl-C at a question ends slipway as it would any program, and leaves the Run paused.
    for (let from = run; ; ) {
      const halt = await interruptibly((signal) => driver.drive(from, signal));
      reporter.rest();
      const answered = await askPerson(repository, halt.run);
      if (answered) {
        from = answered;
        continue;
      }
      const ending = await verdict(halt, terms.purse, termFlags(args));
      if (!ending.failure) return conclusion(ending);
      reporter.conclude(ending);
      throw ending.failure;
    }
  },
});
