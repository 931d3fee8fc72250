// Generations, as `session` prints them.
import type { SessionState } from "../../drive/session/control.ts";
import type { Session } from "../../drive/session/start.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { runCommand } from "../../protocol/next.ts";
import { roughly } from "../../reports/words.ts";
import type { Context, Reply } from "../command.ts";
import { agentNames } from "../input/agent-flags.ts";
import { type Screen, textLine } from "../screen.ts";
import { fieldLines } from "./fields.ts";
import { nextLines } from "./next.ts";

export interface SessionRow extends Session {
  state: SessionState;
}

export function sessionView({ run, generation, state }: SessionRow) {
  const { number, hasBegun, ended, actionId, read_only, ...stored } = generation;
  return { run_id: run.id, ...stored, generation: number, state, code: ended?.code ?? null };
}

/** For a session that is now live, or now stopped. */
export function sessionReply(session: Session, state: "live" | "stopped", context: Context): Reply {
  const { run, generation } = session;
  const command = state === "live" ? "attach" : "resume";
  const next = (id: string) => runCommand(`${command}-session`, ["session", command, id])(run.workspace);
  return {
    committedTo: run.id,
    json: () => ({
      contract_version: CONTRACT_VERSION,
      ...sessionView({ ...session, state }),
      next: next(run.id),
    }),
    prose: (screen) =>
      [
        `${generation.agent} ${state === "live" ? "is at work" : "has stopped working"} on Run ${screen.id(run.id)} (${textLine(run.slug)}).`,
        ...fieldLines(screen, [
          [
            "Session",
            `generation ${generation.number} of conversation ${generation.conversation_id ?? "unknown"}`,
          ],
          ["In", generation.work_dir],
          ["Home", generation.agent_home],
        ]),
        ...(run.state === "ended" && state === "stopped" ? [] : nextLines(next(screen.id(run.id)), context)),
      ].join("\n"),
  };
}

export async function describeSessions(rows: SessionRow[], screen: Screen): Promise<string> {
  if (rows.length === 0)
    return `No sessions. Start one with: slipway session start RUN --agent ${agentNames("terminal").join("|")}`;
  const { table } = await import("./table.ts");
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
