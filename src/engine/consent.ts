// Consent to run the checks that a Run pinned, whose commands came from a configuration file.
import { type Check, consentRequired, lackingConsent } from "../run/decide/check.ts";
import type { Run } from "../run/run.ts";
import { allowChecks } from "./checks.ts";
import type { Repository } from "./repository.ts";

/** How the user agreed, or undefined for no. */
type Agreement = Parameters<typeof allowChecks>[3] | undefined;

export type AskAboutChecks = (
  lacking: Check[],
  source: "run" | "configuration",
) => Agreement | Promise<Agreement>;

/**
 * Asks about those of `checks` that still need consent, and records it. Refuses if it is not given.
 * `name` is the one check that the user named, if there is one.
 */
export async function ensureConsent(
  repository: Repository,
  run: Run,
  checks: Check[],
  name: string | undefined,
  ask: AskAboutChecks,
): Promise<void> {
  const lacking = lackingConsent(run, checks, { named: name !== undefined });
  if (lacking.length === 0) return;
  const by = await ask(lacking, "run");
  if (!by) throw consentRequired(run, lacking, name);
  await allowChecks(repository, run.id, lacking, by);
}
