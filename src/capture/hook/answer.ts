// All that a hook ever says to the agent. It is asked once the event has been recorded.
import type { HookAnswer } from "../../agents/hook-event.ts";
import type { Visit } from "./visit.ts";

export async function answerFor(visit: Visit): Promise<HookAnswer | undefined> {
  const { agent, event } = visit;
  if (!agent.hooks.formatAnswer || event.subagent) return undefined;
  switch (event.type) {
    case "session_opened":
      if (event.reason !== "compact" && event.reason !== "resume") return undefined;
      return { context: await (await import("./live-run.ts")).recapOfLiveRun(visit) };
    default:
      return undefined;
  }
}
