import { listSessions, type SessionRow } from "../../../drive/session/control.ts";
import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { roughly } from "../../../reports/words.ts";
import { defineCommand } from "../../command.ts";
import { agentNames } from "../../input/agent-flags.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { messages } from "../../messages.ts";
import { type Screen, textLine } from "../../screen.ts";
import { sessionView } from "../../session.ts";

export default defineCommand({
  description: "List each start of a conversation, in every Run or in one",
  examples: ["session list", "session list add-a-csv-export --json"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const { rows, unavailable } = await listSessions(await context.repository(), reference);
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

async function describeSessions(rows: SessionRow[], screen: Screen): Promise<string> {
  if (rows.length === 0)
    return `No sessions. Start one with: slipway session start RUN --agent ${agentNames("terminal").join("|")}`;
  const { table } = await import("../../prose/table.ts");
  const paints = { live: screen.good, failed: screen.bad, exited: screen.notable };
  const cells = rows.map(({ run, generation, state }) => [
    screen.id(run.id),
    textLine(generation.agent),
    screen.id(textLine(generation.conversation_id ?? "unknown")),
    `${generation.number}${generation.origin === "fork" ? " (fork)" : ""}`,
    (paints[state as keyof typeof paints] ?? screen.faint)(textLine(generation.ended?.code ?? state)),
    `${roughly(Date.now() - Date.parse(generation.started_at))} ago`,
    textLine(generation.work_dir),
  ]);
  return table(screen, ["RUN", "AGENT", "CONVERSATION", "GEN", "STATE", "STARTED", "DIRECTORY"], cells);
}
