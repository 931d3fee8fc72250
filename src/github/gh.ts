// GitHub is reached only through the user's own `gh`, so slipway never sees a token.
import { type ProcessOptions, type ProcessResult, runProcess } from "../platform/process.ts";
import { hasCode, messageOf } from "../platform/system-error.ts";
import { clip, trimSpace } from "../protocol/text.ts";

/** Left alone, gh reports each call, looks for updates and writes a device ID under the user's home. */
const QUIET = { GH_TELEMETRY: "false", GH_NO_UPDATE_NOTIFIER: "1", GH_PROMPT_DISABLED: "1", NO_COLOR: "1" };
/** These would make gh colour or format what we parse. */
const NOT_PASSED = ["CLICOLOR_FORCE", "GH_FORCE_TTY", "GH_DEBUG", "DEBUG"];

const DEFAULTS = { timeoutMs: 60_000, outputLimit: 32 * 1024 * 1024 };
const MAX_COMPLAINT = 500;

type GhOptions = Partial<Omit<ProcessOptions, "env">>;

/** Its message is a sentence about what gh did. */
export class GhError extends Error {}

/** Runs gh, whatever its exit code. Throws a system error (ENOENT without gh) as `runProcess` does. */
export function runGh(args: string[], options: GhOptions = {}): Promise<ProcessResult> {
  const inherited = Object.entries(process.env).filter(([name]) => !NOT_PASSED.includes(name));
  const env = { ...(Object.fromEntries(inherited) as Record<string, string>), ...QUIET };
  return runProcess(["gh", ...args], { ...DEFAULTS, ...options, env });
}

export const GITHUB_COM = "github.com";

/** The JSON of a call to the API of `host`. */
export const ghApi = (
  args: string[],
  { host = GITHUB_COM, ...options }: GhOptions & { host?: string } = {},
): Promise<unknown> => ghJson(["api", "--hostname", host, ...args], options);

/** What a gh command printed. Throws a `GhError` unless it succeeds. */
export async function ghJson(args: string[], options?: GhOptions): Promise<unknown> {
  const { exitCode, stdout, stderr } = await runGh(args, options).catch((error) => {
    throw new GhError(
      hasCode(error, "ENOENT") ? "The GitHub CLI, gh, is not on PATH." : `gh failed: ${messageOf(error)}`,
    );
  });
  if (exitCode !== 0) throw new GhError(`gh said: ${clip(trimSpace(stderr.toString()), MAX_COMPLAINT)}`);
  try {
    return JSON.parse(stdout.toString());
  } catch {
    throw new GhError("gh printed something other than JSON.");
  }
}
