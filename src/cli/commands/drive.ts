import { type DriveCallbacks, driveRun } from "../../drive/driver.ts";
import { refuse } from "../../drive/errors.ts";
import { type DriveConsent, setUpDrive } from "../../drive/set-up.ts";
import type { Repository } from "../../engine/repository.ts";
import { answerCurrentPause } from "../../engine/steps.ts";
import { interruptibly } from "../../platform/signals.ts";
import { STDERR, writeAll } from "../../platform/stdio.ts";
import { hexOf } from "../../protocol/digest.ts";
import { isMarkdownText } from "../../protocol/text.ts";
import { nextFor } from "../../run/next.ts";
import { pendingDestructiveRequest, type Run } from "../../run/run.ts";
import { defineCommand } from "../command.ts";
import { DRIVE_ARGS, driveRequest, repeatedFlags } from "../drive/flags.ts";
import { conclusion, jsonReporter, proseReporter } from "../drive/reporter.ts";
import { agentNames } from "../input/agent-flags.ts";
import { canPrompt, confirm, messages, promptLine } from "../messages.ts";
import { fieldLines, pauseFields } from "../prose/fields.ts";
import { shellCommand } from "../prose/next.ts";
import { finishStep } from "../replies.ts";
import { screenFor } from "../screen.ts";

export default defineCommand({
  description: `Have ${agentNames("headless").join(" or ")} take a Run to its end, with nobody watching`,
  examples: [
    'drive --agent claude -- "Add a CSV export"',
    "drive --agent codex --issue 12 --allow-checks --json",
    "drive add-a-csv-export --agent-home ~/.claude-work --max-cost 5",
  ],
  args: DRIVE_ARGS,
  async run(args, context) {
    const setup = await setUpDrive(driveRequest(args, context, CONSENT));
    using claimed = setup.claimed;
    const { repository, run } = claimed;
    using reporter = context.json ? jsonReporter(run) : proseReporter(run);
    const callbacks: DriveCallbacks = {
      onProgress: reporter.report,
      onStep: (stepped) => finishStep(repository, stepped, context.name),
      // Ctrl-C at a question ends slipway as it would any program, and leaves the Run paused.
      interruptibly,
      ask(paused) {
        reporter.clearLiveLine();
        return askPerson(repository, paused);
      },
    };
    const result = await driveRun(setup, callbacks, repeatedFlags(args));
    if (!result.failure) return conclusion(result);
    reporter.conclude(result);
    throw result.failure;
  },
});

const CONSENT: DriveConsent = {
  requireForChecks(checks) {
    const commands = checks.map(
      ({ name, argv }) => `  ${shellCommand([String(name)])}: ${shellCommand(argv)}`,
    );
    const notice = [
      "The required checks run with your permissions, outside any sandbox, on code that the agent writes:",
      ...commands,
    ].join("\n");
    if (confirm(`${notice}\nRun them?`)) return;
    throw refuse("check_consent_required", `${notice}\nNothing was run. To agree, add --allow-checks.`);
  },
  allowsShell: (agent) =>
    confirm(
      `${agent} has no sandbox. Without a shell it can edit files, but not run tests.\nLet it run any command, with your permissions?`,
    ),
};

const CONFIRMING_DIGITS = 6;

/** Puts a paused Run's question to the person at the terminal. Undefined if it has none, or nobody answers. */
async function askPerson(repository: Repository, run: Run): Promise<Run | undefined> {
  if (nextFor(run).operation !== "answer" || !canPrompt()) return undefined;
  writeAll(STDERR, `\n${fieldLines(screenFor(STDERR), pauseFields(run)).join("\n")}\n`);
  const address = { runId: run.id, action: run.current?.id };

  const request = pendingDestructiveRequest(run);
  // A plain yes is not enough, since it may have been typed ahead for something else.
  const word = request && hexOf(request.scope_sha256).slice(0, CONFIRMING_DIGITS);
  if (request && promptLine(`To allow exactly this, once, type ${word}:`) === word)
    return (await answerCurrentPause(repository, address, { text: "", scope: request.scope_sha256 })).run;
  for (;;) {
    const text = promptLine(
      `${request ? "What should it do instead?" : "Your answer"} (or Enter to leave the Run paused):`,
    );
    if (text === "") return undefined;
    if (isMarkdownText(text)) return (await answerCurrentPause(repository, address, { text })).run;
    messages.warn("That has a control character in it, perhaps from an arrow key.");
  }
}
