// The other programs that slipway works with.
import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { git } from "../git/git.ts";
import { runProcess } from "../platform/process.ts";
import { isSystemError } from "../platform/system-error.ts";
import { type Check, checksNamed } from "./check.ts";
import { isOlder } from "./version.ts";

/** A Git that is too old never gets this far: finding the worktree refuses it, and names the version needed. */
export async function checkGit(root: string): Promise<Check> {
  const version = (await git(root, ["--version"])).toString().trim();
  return checksNamed("git").ok("git_supported", version.replace("git version ", ""));
}

const OPTIONAL = {
  claude: "to drive claude or open a session with it",
  codex: "to drive codex or open a session with it",
  tmux: "for sessions",
};

const OLDEST_TMUX = "3.2";

const onPath = (program: string) => which.sync(program, { nothrow: true });

/** Agents are looked for but not started, because one writes to its home even to print its version. */
export async function checkPrograms(): Promise<Check[]> {
  const own = checksNamed("slipway");
  const slipway = onPath("slipway");
  return Promise.all([
    slipway
      ? own.ok("program_found", `Agents will run ${slipway}.`)
      : own.warning(
          "slipway_not_on_path",
          "The capabilities call slipway by name, but it is not on PATH. Add its directory.",
        ),
    ...Object.entries(OPTIONAL).map(([program, purpose]) => {
      const { ok } = checksNamed(program);
      const path = onPath(program);
      if (!path) return ok("program_absent", `Not on PATH. It is needed only ${purpose}.`);
      return program === "tmux" ? checkTmux(path) : ok("program_found", path);
    }),
  ]);
}

async function checkTmux(path: string): Promise<Check> {
  const { ok, warning } = checksNamed("tmux");
  const version = await tmuxVersion(path);
  const need = `Sessions need ${OLDEST_TMUX} or later; nothing else needs tmux.`;
  if (!version) return warning("tmux_version_unknown", `${path} did not give its version. ${need}`);
  if (isOlder(version, OLDEST_TMUX)) return warning("tmux_too_old", `${path} is tmux ${version}. ${need}`);
  return ok("program_found", path);
}

/** `-V` starts no server. It prints `tmux 3.3a`, or `tmux next-3.6` between releases. */
async function tmuxVersion(path: string): Promise<string | undefined> {
  try {
    const env = process.env as Record<string, string>;
    const { stdout } = await runProcess([path, "-V"], { env, timeoutMs: 5000, outputLimit: 1024 });
    return /^tmux (?:next-)?(\d+\.\d+[a-z]?)/.exec(stdout.toString())?.[1];
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return undefined;
  }
}

/** Advice and no warning, since nothing on disk shows which flags codex will be started with. */
export function checkCodexSandbox(root: string, store: string): Check[] {
  if (!onPath("codex") && !existsSync(join(root, ".codex"))) return [];
  const detail = `A codex that you start yourself cannot record a Run unless it is given --add-dir for ${store}. For the commands, run: slipway guide sandbox`;
  return [checksNamed("codex sandbox").ok("codex_needs_add_dir", detail)];
}
