// Checks without a Run: their commands as the configuration has them now, and the user's consent to those.
import { allowCommands, allowedCommands } from "../config/allowed-checks.ts";
import type { AskAboutChecks } from "../engine/consent.ts";
import type { Repository } from "../engine/repository.ts";
import { chooseSettings } from "../engine/start-options.ts";
import { refusalsOf, SlipwayError } from "../protocol/errors.ts";
import { type Check, type CheckCode, consentMessage, isSameArgv, toCheck } from "../run/decide/check.ts";

const { failure } = refusalsOf<CheckCode>();

/** What a Run that started now would pin. */
export async function configuredChecks({ workspace }: Repository) {
  const noFlags = { require: [], trackUsage: false, checkpoint: false };
  const { checks, required_checks } = await chooseSettings(workspace.worktree_root, noFlags);
  return { checks: checks.map(toCheck), required: required_checks };
}

/** The one of `configured` that has this name, or all of them. */
export function chooseChecks(configured: Check[], name: string | undefined): Check[] {
  const chosen = configured.filter((check) => name === undefined || check.name === name);
  if (chosen.length > 0) return chosen;
  const known =
    configured.length === 0 ? "" : ` These have one: ${configured.map(({ name }) => name).join(", ")}.`;
  throw failure(
    "check_not_found",
    `No command is configured for ${name === undefined ? "any check" : `the check ${name}`}.${known} Give a command after --, or add one to .slipway/config.json.`,
  );
}

/** The configured check that a typed command stands for, if any. A configured name takes no other command. */
export function identifyTyped(configured: Check[], typed: Check): Check {
  const isSame = ({ argv }: Check) => isSameArgv(argv, typed.argv);
  if (typed.name === null) return (typed.directory === "" && configured.find(isSame)) || typed;
  const owner = configured.find(({ name }) => name === typed.name);
  if (!owner || isSame(owner)) return owner ?? typed;
  throw failure(
    "check_command_mismatch",
    `The check ${typed.name} is configured as ${JSON.stringify(owner.argv)}, and takes no other command. Use another name for this one.`,
  );
}

/**
 * Asks about the commands that the user has not yet allowed in this repository, and refuses without consent. To name
 * a check is none, since whoever can edit the configuration decides what the name means.
 */
export async function requireAllowed(
  { disk, workspace: { git_common_dir: commonDir } }: Repository,
  checks: Check[],
  ask: AskAboutChecks,
  warn: (message: string) => void,
): Promise<void> {
  if (checks.length === 0) return;
  const allowed = allowedCommands(commonDir);
  const lacking = checks.filter(({ argv }) => !allowed.some((each) => isSameArgv(each, argv)));
  if (lacking.length === 0) return;
  if (!(await ask(lacking, "configuration")))
    throw failure("check_consent_required", consentMessage(lacking));
  try {
    allowCommands(
      disk,
      commonDir,
      lacking.map(({ argv }) => argv),
    );
  } catch (error) {
    if (!(error instanceof SlipwayError)) throw error;
    warn(`The consent holds only this once. ${error.message}`);
  }
}
