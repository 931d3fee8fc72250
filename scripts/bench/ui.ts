// What the server of `slipway ui` takes to answer, as curl sees it. The browser's own work is not in these rows.
import { dirname } from "node:path";
import { writeConversation } from "../../tests/support/conversations.ts";
import { manyConversations } from "./history.ts";
import type { Lab, Suite } from "./lab.ts";

/** The server lasts as long as the benchmark. */
async function fetching(lab: Lab, cwd: string, paths: string[]) {
  const { argv, env } = lab.slipway(cwd, ["ui", "--json", "--no-open"]);
  const server = Bun.spawn(argv, { cwd, env: { PATH: process.env.PATH, HOME: dirname(cwd), ...env } });
  server.unref();
  process.on("exit", () => server.kill());
  const { value } = await server.stdout.getReader().read();
  const { url } = JSON.parse(Buffer.from(value ?? []).toString());
  const curl = ["curl", "--silent", "--fail", "--fail-early", ...paths.map((path) => url + path)];
  return { work: { argv: curl, cwd }, milliseconds: 300 };
}

export default {
  "ui: the first screen of 5,000 conversations": (lab) =>
    fetching(lab, manyConversations(lab), [
      "",
      "app.css",
      "app.js",
      "api/pulse",
      "api/activity",
      "api/choices",
    ]),
  "ui: a search in 5,000 conversations": (lab) =>
    fetching(lab, manyConversations(lab), ["api/search?q=done"]),
  "ui: a page of a 2,000-turn conversation"(lab) {
    const cwd = lab.repository();
    const turn = { prompt: "Go on", reply: "Done", commands: ["bun test"], changes: ["src/a.ts"] };
    const { id } = writeConversation(cwd, { turns: Array(2000).fill(turn) });
    return fetching(lab, cwd, [`api/conversation?id=${id}&page=last`]);
  },
} satisfies Suite;
