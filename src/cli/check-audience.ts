// The terminal's part in running checks: it asks for consent, passes their output on, and says how each ended.
import type { CheckAudience, FinishedCheck } from "../checks/run-checks.ts";
import type { OutputQueue } from "../platform/output-queue.ts";
import { STDERR, STDOUT } from "../platform/stdio.ts";
import { durationWords, shortHash } from "../reports/words.ts";
import { judgeRun } from "../run/unresolved.ts";
import { canPrompt, confirm, messages } from "./messages.ts";
import { shellCommand } from "./prose/next.ts";

export const ALLOW_CHECKS_FLAG = {
  type: "boolean",
  description: "Agree to run the configured commands, without being asked",
} as const;

/** How long output that is left after a timeout or a signal waits for a reader that takes none. */
const READER_WAIT_MS = 1000;

const SOURCES = {
  run: "The Run pinned these commands",
  configuration: "The configuration names these commands",
};

interface Watching {
  /** --allow-checks was given. */
  allowed: boolean;
  /** Nothing of slipway's own is to be printed, but a prompt or a warning. */
  quiet: boolean;
  /** Whether a check's stdout may go to ours. */
  lendsStdout: boolean;
}

export const checkAudience = (
  output: OutputQueue,
  { allowed, quiet, lendsStdout }: Watching,
): CheckAudience => ({
  ask(lacking, source) {
    if (allowed ? !quiet : canPrompt()) {
      messages.log(`${SOURCES[source]}. They run with your permissions, on the code as it now is:`);
      for (const check of lacking)
        messages.log(`  ${shellCommand([String(check.name)])}: ${shellCommand(check.argv)}`);
    }
    if (allowed) return "flag";
    return confirm("Run them?") ? "prompt" : undefined;
  },
  warn: (message) => messages.warn(message),
  stdin: "inherit",
  onOutput: (chunk, stream) => output.write(stream === "stdout" && lendsStdout ? STDOUT : STDERR, chunk),
  async onFinished(check) {
    await output.flush(READER_WAIT_MS);
    if (!quiet) announce(check);
  },
});

/** On stderr, so that stdout is the command's own. */
function announce({ event, warnings }: FinishedCheck): void {
  const { name, argv, duration_ms, tree_after: tree } = event;
  const { status, reason } = judgeRun(event, tree);
  const facts = [durationWords(duration_ms), ...(tree ? [`tree ${shortHash(tree.id)}`] : [])].join(", ");
  for (const warning of warnings) messages.warn(warning);
  messages.log(`Check ${name ?? shellCommand(argv)}: ${status}. It ${reason} (${facts}).`);
}
