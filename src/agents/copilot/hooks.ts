// Copilot's payloads name no event, turn or call, so each hook's command names its event.
import { join } from "node:path";
import { type Agent, homeOf } from "../agent.ts";
import { fieldsIn, type Happening, type Payload, stringIn } from "../hook-event.ts";
import { hookCommand } from "../hook-settings.ts";
import type { Hooks } from "../hooks.ts";
import { copilotCall, copilotCommandResult } from "./tools.ts";

function callEnded({ toolName, toolArgs, toolResult }: Payload): Happening {
  const call = copilotCall(toolName, toolArgs);
  const result = call.kind === "shell" ? copilotCommandResult(fieldsIn(toolResult).textResultForLlm) : {};
  return { type: "call_ended", call, result };
}

// `permissionRequest` is not among them, since it also fires when nobody is asked.
const EVENTS = new Map<string, (payload: Payload) => Happening>([
  ["sessionStart", ({ source }) => ({ type: "session_opened", reason: stringIn(source) ?? "new" })],
  ["userPromptSubmitted", ({ prompt }) => ({ type: "prompt", text: stringIn(prompt) ?? "" })],
  ["preToolUse", ({ toolName, toolArgs }) => ({ type: "call_began", call: copilotCall(toolName, toolArgs) })],
  ["postToolUse", callEnded],
  ["postToolUseFailure", callEnded],
  ["agentStop", () => ({ type: "turn_ended", status: "finished" })],
  ["sessionEnd", ({ reason }) => ({ type: "session_closed", reason: stringIn(reason) ?? "other" })],
]);

const hooks = Object.fromEntries(
  Array.from(EVENTS.keys(), (event) => [
    event,
    [{ type: "command", bash: hookCommand(`copilot ${event}`), timeoutSec: 30 }],
  ]),
);

export const copilotHooks = (copilot: Agent): Hooks => ({
  settings: {
    kind: "own",
    file: "hooks/slipway.json",
    content: `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`,
  },
  translate(payload, [event = ""]) {
    const happening = EVENTS.get(event)?.(payload);
    const conversationId = stringIn(payload.sessionId) ?? "";
    // Only the end of a turn names it.
    const transcript =
      stringIn(payload.transcriptPath) ??
      join(homeOf(copilot, process.env), "session-state", conversationId, "events.jsonl");
    return happening && { conversationId, directory: stringIn(payload.cwd), transcript, ...happening };
  },
  lastReply: async (transcript) => (await import("./transcripts.ts")).lastCopilotReply(transcript),
});
