import { agentNamed } from "../../../drive/plan.ts";
import { startSession } from "../../../drive/session/start.ts";
import { requireTmux } from "../../../drive/session/tmux.ts";
import { defineCommand } from "../../command.ts";
import { agentFlag, MOVE_FLAGS, PLACE_FLAGS, placementOf } from "../../input/agent-flags.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { sessionReply } from "../../session.ts";

export default defineCommand({
  description: "Start an agent in tmux, in a new conversation about a Run",
  examples: [
    "session start --agent claude",
    "session start add-a-csv-export --agent codex --agent-home ~/.codex-work",
  ],
  args: { run: RUN_REFERENCE, agent: agentFlag("terminal"), ...PLACE_FLAGS, ...MOVE_FLAGS },
  async run(args, context) {
    const [reference, placement] = [checkRunReference(args.run), placementOf(args)];
    await requireTmux();
    if (args.agent !== undefined) await agentNamed(args.agent, "terminal");
    const session = await startSession(await context.repository(), reference, {
      ...placement,
      origin: "new",
      agent: args.agent,
    });
    return sessionReply(session, "live", context);
  },
});
