// gh, its login and its rights. Nothing that gh prints is quoted: it may hold a token.
import * as v from "valibot";
import { GitError, git } from "../git/git.ts";
import { runGh } from "../github/gh.ts";
import { hasCode, isSystemError } from "../platform/system-error.ts";
import { type Check, checksNamed } from "./check.ts";
import { isOlder, versionIn } from "./version.ts";

const LIMITS = { timeoutMs: 5000, outputLimit: 64 * 1024 };
const WITH_RELATIONS = "2.94.0";
const WITH_ACTIVE_FLAG = "2.57.0";
const UNAFFECTED = "Runs are unaffected, except for fetching from or posting to GitHub.";

const ORIGIN =
  /^(?:git@github\.com:|https:\/\/github\.com\/|ssh:\/\/(?:git@)?github\.com\/)((?!\.\.?\/)[\w.-]+\/(?!\.\.?(?:\.git)?$)[\w.-]+?)(?:\.git)?$/;

const PERMISSIONS = v.pipe(
  v.string(),
  v.parseJson(),
  v.check((value) => !Array.isArray(value)),
  v.record(v.string(), v.boolean()),
);

export async function checkGitHub(root: string): Promise<Check[]> {
  const version = await ask("--version");
  if (version.isMissing)
    return [
      checksNamed("github_cli").warning(
        "github_cli_unavailable",
        `gh is not on PATH. ${UNAFFECTED} For that, install the GitHub CLI.`,
      ),
    ];
  const number = versionIn(version.output ?? "");
  const cli = checkVersion(number);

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
    (await ask(...args, "--hostname", "github.com")).output !== undefined;
  if (version && !isOlder(version, WITH_ACTIVE_FLAG)) return succeeds("auth", "status", "--active");
  return (await succeeds("auth", "status")) || succeeds("api", "user");
}

/** `output` is there only if gh succeeded. */
async function ask(...args: string[]): Promise<{ output?: string; isMissing?: boolean }> {
  try {
    const { exitCode, stdout } = await runGh(args, LIMITS);
    return exitCode === 0 ? { output: stdout.toString() } : {};
  } catch (error) {
    if (!isSystemError(error)) throw error;
    return { isMissing: hasCode(error, "ENOENT") };
  }
}

function checkVersion(version: string | undefined): Check {
  const { ok, warning } = checksNamed("github_cli");
  if (!version)
    return warning(
      "github_cli_version_unknown",
      `gh did not give its version. Install ${WITH_RELATIONS} or later.`,
    );
  if (!isOlder(version, WITH_RELATIONS)) return ok("github_cli_compatible", `gh ${version}.`);
  return warning(
    "github_cli_rest_fallback_required",
    `gh ${version} can link sub-issues and blockers only through gh api. ${WITH_RELATIONS} or later has flags for them; upgrade if you can.`,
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

async function checkPermissions(repository: string): Promise<Check> {
  const { ok, warning } = checksNamed("github_permissions");
  const { output } = await ask(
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
