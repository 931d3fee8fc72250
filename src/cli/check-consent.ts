// Asks at the terminal for consent to run the checks that a Run pinned.

import { ensureConsent } from "../engine/consent.ts";
import type { Repository } from "../engine/repository.ts";
import type { Check } from "../run/decide/check.ts";
import type { Run } from "../run/run.ts";
import { canPrompt, confirm, messages } from "./messages.ts";
import { shellCommand } from "./prose/next.ts";

export const ALLOW_CHECKS_FLAG = {
  type: "boolean",
  description: "Agree to run the commands that the Run pinned, without being asked",
} as const;

interface Asking {
  /** --allow-checks was given. */
  allowed: boolean;
  /** The one check that the user named. */
  name?: string;
  /** Nothing but a prompt is to be printed. */
  quiet: boolean;
}

/** Shows the commands that still need consent, and records it. Refuses if it is not given. */
export function obtainConsent(
  repository: Repository,
  run: Run,
  checks: Check[],
  { allowed, name, quiet }: Asking,
): Promise<void> {
  return ensureConsent(repository, run, checks, name, (lacking) => {
    if (allowed ? !quiet : canPrompt()) {
      messages.log(
        "The Run pinned these commands. They run with your permissions, on the code as it now is:",
      );
      for (const check of lacking)
        messages.log(`  ${shellCommand([String(check.name)])}: ${shellCommand(check.argv)}`);
    }
    if (allowed) return "flag";
    return confirm("Run them?") ? "prompt" : undefined;
  });
}
