// opencode runs plugins. It waits for their hooks, but not for what they do about an `event`.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Agent, homeOf } from "../agent.ts";
import { fieldsIn, type Happening, type HookSource, listIn, type Payload, stringIn } from "../hook-event.ts";
import type { Hooks } from "../hooks.ts";
import { pluginHead } from "../plugin.ts";
import { opencodeCall, opencodeResult, saidIn } from "./tools.ts";

const plugin = (name: string): string => `${pluginHead(name)}
export const Slipway = async ({ directory }) => {
  // By session: the conversation that a subagent serves, and how the turn would end now.
  const [roots, endings] = [new Map(), new Map()];
  const rootOf = (id) => roots.get(id) ?? id;
  const pass = (event) => (input, output) => {
    const ending = endings.get(input?.sessionID);
    endings.delete(input?.sessionID);
    return tell({ session_id: rootOf(input?.sessionID), event, directory, input, output, ending });
  };
  return {
    "chat.message": pass("chat.message"),
    "tool.execute.before": pass("tool.execute.before"),
    "tool.execute.after": pass("tool.execute.after"),
    async event({ event }) {
      const { sessionID, info, part } = event.properties ?? {};
      if (event.type === "session.created" && info?.parentID) roots.set(info.id, rootOf(info.parentID));
      if (event.type === "session.error") endings.set(sessionID, { isError: true });
      if (part?.type === "text" && part.time?.end)
        endings.set(part.sessionID, { ...endings.get(part.sessionID), reply: part.text });
      if (part?.state?.status === "error") await pass("tool.execute.after")({ ...part, args: part.state.input });
      if (event.type === "session.idle") await pass(event.type)({ sessionID });
    },
    dispose: () => told,
  };
};
`;

function happeningOf(
  payload: Payload,
  isSubagent: boolean,
): (Happening & Pick<HookSource, "turn">) | undefined {
  const [input, output, ending] = [
    fieldsIn(payload.input),
    fieldsIn(payload.output),
    fieldsIn(payload.ending),
  ];
  const call = opencodeCall(input.tool, input.args ?? output.args, input.callID);
  switch (payload.event) {
    case "chat.message": {
      if (isSubagent) return { type: "subagent_began" };
      const text = saidIn(listIn(output.parts));
      return text ? { type: "prompt", text, turn: stringIn(fieldsIn(output.message).id) } : undefined;
    }
    case "tool.execute.before":
      return { type: "call_began", call };
    case "tool.execute.after":
      return { type: "call_ended", call, result: opencodeResult(call, output) };
    case "session.idle": {
      if (isSubagent) return { type: "subagent_ended" };
      const status = ending.isError ? "interrupted" : "finished";
      return { type: "turn_ended", status, reply: stringIn(ending.reply) };
    }
    default:
      return undefined;
  }
}

export const opencodeHooks = (agent: Agent): Hooks => ({
  settings: {
    kind: "own",
    directory: (env) => resolve(env.XDG_CONFIG_HOME || join(homedir(), ".config"), agent.name),
    file: "plugins/slipway.js",
    content: plugin(agent.name),
  },
  translate(payload) {
    const [conversationId, directory] = [stringIn(payload.session_id) ?? "", stringIn(payload.directory)];
    const session = stringIn(fieldsIn(payload.input).sessionID);
    const subagent = session === conversationId ? undefined : session;
    const happening = happeningOf(payload, subagent !== undefined);
    const transcript = join(homeOf(agent, process.env), `${agent.name}.db`, conversationId);
    return (
      happening && {
        conversationId,
        directory,
        startDirectory: directory,
        transcript,
        subagent,
        ...happening,
      }
    );
  },
});
