// Puts a paused Run's question to the person at the terminal.
import type { Repository } from "../../engine/repository.ts";
import { answerOn } from "../../engine/steps.ts";
import { STDERR, writeAll } from "../../platform/stdio.ts";
import { hexOf } from "../../protocol/digest.ts";
import { isMarkdownText } from "../../protocol/text.ts";
import { nextFor } from "../../run/next.ts";
import { pendingDestructiveRequest, type Run } from "../../run/run.ts";
import { canPrompt, messages, promptLine } from "../messages.ts";
import { fieldLines, pauseFields } from "../prose/fields.ts";
import { screenFor } from "../screen.ts";

const CONFIRMING_DIGITS = 6;

/** The Run once it has the answer. Undefined if it asks nothing, or nobody answers. */
export async function askPerson(repository: Repository, run: Run): Promise<Run | undefined> {
  if (nextFor(run).operation !== "answer" || !canPrompt()) return undefined;
  writeAll(STDERR, `\n${fieldLines(screenFor(STDERR), pauseFields(run)).join("\n")}\n`);
  const address = { runId: run.id, action: run.current?.id };

  const request = pendingDestructiveRequest(run);
  // Not a mere yes, which may have been typed ahead for something else.
  const word = request && hexOf(request.scope_sha256).slice(0, CONFIRMING_DIGITS);
  if (request && promptLine(`To allow exactly this, once, type ${word}:`) === word)
    return (await answerOn(repository, address, { text: "", scope: request.scope_sha256 })).run;
  for (;;) {
    const text = promptLine(
      `${request ? "What should it do instead?" : "Your answer"} (or Enter to leave the Run paused):`,
    );
    if (text === "") return undefined;
    if (isMarkdownText(text)) return (await answerOn(repository, address, { text })).run;
    messages.warn("That has a control character in it, perhaps from an arrow key.");
  }
}
