import { refuse } from "../../../drive/errors.ts";
import { openSession } from "../../../drive/session/control.ts";
import { attach } from "../../../drive/session/tmux.ts";
import { isTerminal, STDIN } from "../../../platform/stdio.ts";
import { usageError } from "../../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { defineCommand } from "../../command.ts";
import { RUN_REFERENCE } from "../../input/flags.ts";
import { sessionRepository } from "../../session.ts";

export default defineCommand({
  description: "Show a session in this terminal, until Ctrl-b d",
  examples: ["session attach", "session attach add-a-csv-export"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const { run, generation } = await openSession(await sessionRepository(args.run, context), args.run);
    const { tmux, generation_id } = generation;
    if (!isTerminal(STDIN))
      throw usageError(
        "invalid_usage",
        "Attaching needs a terminal. slipway session capture prints the screen.",
      );
    if (!attach(tmux)) throw refuse("tmux_failed", "tmux could not attach, or lost its server.");
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, run_id: run.id, generation_id }),
      prose: () => "",
    };
  },
});
