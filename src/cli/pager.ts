// Shows a long reply through the pager that the user has chosen for Git.
import { git } from "../git/git.ts";

/** As Git starts them: `less` keeps colours, and exits at once if the text fits the screen. */
const PAGER_DEFAULTS = { LESS: "FRX", LV: "-c" };
const SHELL_COULD_NOT_RUN = [126, 127];

/** False if there is no pager, and the text is still to be printed. */
export async function showInPager(text: string, directory: string): Promise<boolean> {
  const pager = (await git(directory, ["var", "GIT_PAGER"])).toString().trim();
  if (pager === "" || pager === "cat") return false;
  // Ctrl-C is the pager's to handle, and the terminal is its own until it exits.
  process.on("SIGINT", () => {});
  const { status, signal } = process.getBuiltinModule("node:child_process").spawnSync(pager, {
    shell: true,
    input: text,
    stdio: ["pipe", "inherit", "inherit"],
    env: { ...PAGER_DEFAULTS, ...process.env },
  });
  return status === null ? signal !== null : !SHELL_COULD_NOT_RUN.includes(status);
}
