import { ownGenerations } from "../../../drive/plan.ts";
import { stateOf } from "../../../drive/session/control.ts";
import { listAllRuns } from "../../../engine/listing.ts";
import { readRun } from "../../../engine/load.ts";
import { selectRun } from "../../../engine/select.ts";
import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { defineCommand } from "../../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { messages } from "../../messages.ts";
import { describeSessions, type SessionRow, sessionView } from "../../prose/sessions.ts";

export default defineCommand({
  description: "List each start of a conversation, in every Run or in one",
  examples: ["session list", "session list add-a-csv-export --json"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const repository = await context.repository();
    const { runs, unavailable } =
      reference === undefined
        ? await listAllRuns(repository)
        : {
            runs: [{ run: await readRun(repository, await selectRun(repository, reference)) }],
            unavailable: [],
          };

    const rows: SessionRow[] = [];
    for (const { run } of runs) {
      for (const generation of ownGenerations(repository, run))
        if (!generation.read_only) rows.push({ run, generation, state: await stateOf(generation) });
    }
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        sessions: rows.map(sessionView),
        unavailable_runs: unavailable,
      }),
      prose(screen) {
        for (const { detail } of unavailable) messages.warn(detail);
        return describeSessions(rows, screen);
      },
    };
  },
});
