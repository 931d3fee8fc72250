// pi runs extensions, and waits for each handler. Ours passes the events on as they are.
import {
  fieldsIn,
  type Happening,
  type HookSource,
  messageText,
  type Payload,
  stringIn,
} from "../hook-event.ts";
import type { Hooks } from "../hooks.ts";
import { pluginHead } from "../plugin.ts";
import { piCall, piEndOf, piResult, piTurnOf } from "./tools.ts";

const EXTENSION = `${pluginHead("pi")}
export default (pi) => {
  let reply;
  const pass = (event, { cwd, sessionManager: session }) =>
    tell({ session_id: session.getSessionId(), transcript: session.getSessionFile(), cwd, event });
  const on = (name, handle) =>
    pi.on(name, async (event, context) => {
      try {
        await handle(event, context);
      } catch {}
    });
  for (const name of ["session_start", "tool_call", "tool_result", "session_shutdown"]) on(name, pass);
  on("agent_settled", (event, context) => pass({ ...event, reply }, context));
  on("message_end", (event, context) => {
    reply = event.message.role === "assistant" ? event.message : undefined;
    if (event.message.role === "user") return pass(event, context);
  });
};
`;

function happeningOf(event: Payload): (Happening & Pick<HookSource, "turn">) | undefined {
  const call = piCall(event.toolName, event.input, event.toolCallId);
  switch (event.type) {
    case "session_start":
      return { type: "session_opened", reason: stringIn(event.reason) ?? "startup" };
    case "session_shutdown":
      return { type: "session_closed", reason: stringIn(event.reason) ?? "other" };
    case "message_end": {
      const message = fieldsIn(event.message);
      return { type: "prompt", text: messageText(message.content), turn: piTurnOf(message) };
    }
    case "tool_call":
      return { type: "call_began", call };
    case "tool_result":
      return { type: "call_ended", call, result: piResult(event) };
    case "agent_settled": {
      const reply = fieldsIn(event.reply);
      const status = event.aborted ? "interrupted" : (piEndOf(reply) ?? "finished");
      return { type: "turn_ended", status, reply: messageText(reply.content) || undefined };
    }
    default:
      return undefined;
  }
}

export const piHooks: Hooks = {
  settings: { kind: "own", file: "extensions/slipway.js", content: EXTENSION },
  translate({ session_id, transcript, cwd, event }) {
    const [happening, directory] = [happeningOf(fieldsIn(event)), stringIn(cwd)];
    const source = { conversationId: stringIn(session_id) ?? "", transcript: stringIn(transcript) };
    return happening && { ...source, directory, startDirectory: directory, ...happening };
  },
};
