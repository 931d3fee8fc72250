// The start of each plugin that slipway writes for an agent which runs JavaScript in place of hook commands.

/**
 * Defines `tell(payload)`, whose promise never rejects, and which keeps the order of events. The hook starts in the
 * user's home, since Windows and a relative PATH would look for `slipway` in the repository.
 */
export const pluginHead = (agent: string): string => `\
// Written by \`slipway record\`, and removed by \`slipway record --off --everywhere\`.
// It passes events to \`slipway hook ${agent}\`, and does nothing once slipway is uninstalled.
import { spawn } from "node:child_process";
import { homedir } from "node:os";

const run = (payload) =>
  new Promise((done) => {
    const input = JSON.stringify(payload);
    const options = { cwd: homedir(), stdio: ["pipe", "ignore", "ignore"], timeout: 15000, killSignal: "SIGKILL" };
    const hook = spawn("slipway", ["hook", "${agent}"], options).on("error", done).on("exit", done);
    hook.stdin.on("error", () => {}).end(input);
  });
let told = Promise.resolve();
const tell = (payload) => (told = told.then(() => run(payload)).then(() => {}, () => {}));
`;
