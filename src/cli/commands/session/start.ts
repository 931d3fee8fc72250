import { agentNamed, workingGeneration } from "../../../drive/plan.ts";
import { startSession } from "../../../drive/session/start.ts";
import { requireTmux } from "../../../drive/session/tmux.ts";
import { readRun } from "../../../engine/load.ts";
import { LIVE, RESUMABLE, selectRun } from "../../../engine/select.ts";
import { defineCommand } from "../../command.ts";
import { agentFlag, agentRequired, MOVE_FLAGS, PLACE_FLAGS, wishesOf } from "../../input/agent-flags.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { sessionReply } from "../../prose/sessions.ts";

export default defineCommand({
  description: "Start an agent in tmux, in a new conversation about a Run",
  examples: [
    "session start --agent claude",
    "session start add-a-csv-export --agent codex --agent-home ~/.codex-work",
  ],
  args: { run: RUN_REFERENCE, agent: agentFlag("terminal"), ...PLACE_FLAGS, ...MOVE_FLAGS },
  async run(args, context) {
    const [reference, wishes] = [checkRunReference(args.run), wishesOf(args)];
    await requireTmux();
    if (args.agent !== undefined) await agentNamed(args.agent, "terminal");
    const repository = await context.repository();
    const run = await readRun(repository, await selectRun(repository, reference, LIVE, RESUMABLE));
    const agent = args.agent ?? workingGeneration(repository, run)?.agent;
    if (agent === undefined) throw agentRequired("terminal");
    return sessionReply(
      await startSession(repository, run, { ...wishes, origin: "new", agent }),
      "live",
      context,
    );
  },
});
