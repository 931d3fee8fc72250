import { spawn } from "node:child_process";
import { homedir } from "node:os";

const OPENERS: Record<string, [string, ...string[]]> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Hands `url` to the user's browser, which outlives this process. Resolves to false if that is seen to fail. */
export function openInBrowser(url: string): Promise<boolean> {
  const [program, ...args] = OPENERS[process.platform] ?? ["xdg-open"];
  // Windows looks for a program in the current directory first, which must not be a repository's.
  const child = spawn(program, [...args, url], { cwd: homedir(), stdio: "ignore", detached: true });
  child.unref();
  return new Promise((resolve) => {
    child.on("error", () => resolve(false));
    child.on("exit", (code) => resolve(code === 0));
  });
}
