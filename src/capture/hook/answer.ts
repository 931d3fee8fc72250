// All that a hook ever says to the agent. It is asked once the event has been recorded.
import type { HookAnswer } from "../../agents/hook-event.ts";
import type { ConversationProgress } from "../../conversation/progress.ts";
import type { Visit } from "./visit.ts";

export async function answerFor(visit: Visit): Promise<HookAnswer | undefined> {
  const { agent, event } = visit;
  if (!agent.hooks.formatAnswer || event.subagent) return undefined;
  switch (event.type) {
    case "session_opened":
      if (event.reason !== "compact" && event.reason !== "resume") return undefined;
      return { context: await (await import("./live-run.ts")).recapOfLiveRun(visit) };
    case "prompt":
      return visit.progress.undone ? { context: wordOfUndo(visit.progress.undone) } : undefined;
    case "turn_ended":
      if (!visit.options.gate || event.status !== "finished") return undefined;
      return { sendBack: await (await import("../checks/gate.ts")).gateRequest(visit) };
    default:
      return undefined;
  }
}

/** The names are quoted, so that none can pass for part of the sentence. */
function wordOfUndo({ files, hasMore }: NonNullable<ConversationProgress["undone"]>): string {
  const names = files.map((path) => JSON.stringify(path)).join(", ") + (hasMore ? " and more" : "");
  return `Since the last prompt, \`slipway undo\` took back earlier changes to ${names}. Read those files again before you rely on them.`;
}
