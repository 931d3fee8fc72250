// The other programs that slipway works with.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import which from "which";
import { agentsWith } from "../agents/registry.ts";
import { GitError, git } from "../git/git.ts";
import { runGh } from "../github/gh.ts";
import { runProcess } from "../platform/process.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import { checksNamed, type DoctorCheck } from "./check.ts";

/** A Git that is too old never gets this far: finding the worktree refuses it, and names the version needed. */
export async function checkGit(root: string): Promise<DoctorCheck> {
  const version = (await git(root, ["--version"])).toString().trim();
  return checksNamed("git").ok("git_supported", version.replace("git version ", ""));
}

const OPTIONAL = {
  ...Object.fromEntries(
    agentsWith("headless").map(({ name }) => [name, `to drive ${name} or open a session with it`]),
  ),
  tmux: "for sessions",
};

const OLDEST_TMUX = "3.2";

const onPath = (program: string) => which.sync(program, { nothrow: true });

/** Agents are looked for but not started, because one writes to its home even to print its version. */
export async function checkPrograms(): Promise<DoctorCheck[]> {
  const own = checksNamed("slipway");
  const slipway = onPath("slipway");
  return Promise.all([
    slipway
      ? own.ok("program_found", `Agents will run ${slipway}.`)
      : own.warning(
          "slipway_not_on_path",
          "The capabilities and hooks call slipway by name, but it is not on PATH. Add its directory.",
        ),
    ...Object.entries(OPTIONAL).map(([program, purpose]) => {
      const { ok } = checksNamed(program);
      const path = onPath(program);
      if (!path) return ok("program_absent", `Not on PATH. It is needed only ${purpose}.`);
      return program === "tmux" ? checkTmux(path) : ok("program_found", path);
    }),
  ]);
}

async function checkTmux(path: string): Promise<DoctorCheck> {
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
export function checkCodexSandbox(root: string, store: string): DoctorCheck[] {
  if (!onPath("codex") && !existsSync(join(root, ".codex"))) return [];
  const detail = `A codex that you start yourself cannot record a Run unless it is given --add-dir for ${store}. For the commands, run: slipway guide sandbox`;
  return [checksNamed("codex sandbox").ok("codex_needs_add_dir", detail)];
}

const GH_LIMITS = { timeoutMs: 5000, outputLimit: 64 * 1024 };
const GH_WITH_RELATIONS = "2.94.0";
const GH_WITH_ACTIVE_FLAG = "2.57.0";
const UNAFFECTED = "Runs are unaffected, except for fetching from or posting to GitHub.";

const ORIGIN =
  /^(?:git@github\.com:|https:\/\/github\.com\/|ssh:\/\/(?:git@)?github\.com\/)((?!\.\.?\/)[\w.-]+\/(?!\.\.?(?:\.git)?$)[\w.-]+?)(?:\.git)?$/;

const PERMISSIONS = v.pipe(
  v.string(),
  v.parseJson(),
  v.check((value) => !Array.isArray(value)),
  v.record(v.string(), v.boolean()),
);

/** gh, its login and its rights. Nothing that gh prints is quoted: it may hold a token. */
export async function checkGitHub(root: string): Promise<DoctorCheck[]> {
  const version = await askGh("--version");
  if (version.isMissing)
    return [
      checksNamed("github_cli").warning(
        "github_cli_unavailable",
        `gh is not on PATH. ${UNAFFECTED} For that, install the GitHub CLI.`,
      ),
    ];
  const number = versionIn(version.output ?? "");
  const cli = checkGhVersion(number);

  const auth = checksNamed("github_auth");
  if (!(await isSignedIn(number)))
    // gh calls a token invalid when it is merely offline, so the two cannot be told apart.
    return [
      cli,
      auth.warning(
        "github_auth_unavailable",
        `gh is signed out of github.com, or cannot reach it. ${UNAFFECTED} To see which, run: gh auth status`,
      ),
    ];

  const repository = await originRepository(root);
  return [
    cli,
    auth.ok("github_auth_available", "gh is signed in to github.com."),
    ...(repository ? [await checkPermissions(repository)] : []),
  ];
}

/** Only the active account counts, but a plain `gh auth status` fails if any account's token is bad. */
async function isSignedIn(version: string | undefined): Promise<boolean> {
  const succeeds = async (...args: string[]) =>
    (await askGh(...args, "--hostname", "github.com")).output !== undefined;
  if (version && !isOlder(version, GH_WITH_ACTIVE_FLAG)) return succeeds("auth", "status", "--active");
  return (await succeeds("auth", "status")) || succeeds("api", "user");
}

/** `output` is there only if gh succeeded. */
async function askGh(...args: string[]): Promise<{ output?: string; isMissing?: boolean }> {
  try {
    const { exitCode, stdout } = await runGh(args, GH_LIMITS);
    return exitCode === 0 ? { output: stdout.toString() } : {};
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return { isMissing: hasCode(error, "ENOENT") };
  }
}

function checkGhVersion(version: string | undefined): DoctorCheck {
  const { ok, warning } = checksNamed("github_cli");
  if (!version)
    return warning(
      "github_cli_version_unknown",
      `gh did not give its version. Install ${GH_WITH_RELATIONS} or later.`,
    );
  if (!isOlder(version, GH_WITH_RELATIONS)) return ok("github_cli_compatible", `gh ${version}.`);
  return warning(
    "github_cli_rest_fallback_required",
    `gh ${version} can link sub-issues and blockers only through gh api. ${GH_WITH_RELATIONS} or later has flags for them; upgrade if you can.`,
  );
}

/** `OWNER/NAME`, if origin is on github.com. */
async function originRepository(root: string): Promise<string | undefined> {
  try {
    return ORIGIN.exec((await git(root, ["remote", "get-url", "origin"])).toString().trim())?.[1];
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

async function checkPermissions(repository: string): Promise<DoctorCheck> {
  const { ok, warning } = checksNamed("github_permissions");
  const { output } = await askGh(
    "api",
    "--hostname",
    "github.com",
    `repos/${repository}`,
    "--jq",
    ".permissions",
  );
  const parsed = v.safeParse(PERMISSIONS, output);
  if (!parsed.success)
    return warning(
      "github_issue_permissions_unknown",
      `Your rights in ${repository} could not be read. ${UNAFFECTED} Check that origin is right and that your login can see it.`,
    );
  const { pull, push, maintain, admin } = parsed.output;
  if (pull && (push || maintain || admin))
    return ok("github_issue_permissions_ok", `You can publish, label and link Issues in ${repository}.`);
  return warning(
    "github_issue_permissions_limited",
    `You have no write access to ${repository}, so labelling and linking Issues may fail. Ask for it before you publish a Change.`,
  );
}

/** The first word of `text` that is `N.N.N` or `vN.N.N`, without the `v`. */
const versionIn = (text: string): string | undefined => /(?<!\S)v?(\d+\.\d+\.\d+)(?!\S)/.exec(text)?.[1];

const isOlder = (version: string, than: string): boolean =>
  version.localeCompare(than, "en", { numeric: true }) < 0;
