// Asks in the terminal whether something of a Run may be shared: shows it, warns, and prompts.

import { size } from "../reports/words.ts";
import type { AskConsent, Disclosure } from "../share/consent.ts";
import { refuse } from "../share/errors.ts";
import { canPrompt, confirm, messages } from "./messages.ts";
import { textLine } from "./screen.ts";

export const SHARING_WARNING =
  "Goals, answers, findings and the output of checks can hold customers' names and unreleased plans. Read them before you share them.";

export const SHARE_YES_FLAG = { type: "boolean", description: "Share it without being asked" } as const;

/**
 * Gives `share` the function through which it asks. With `json` and no prompt, the warnings come after it has
 * succeeded, so that a failure is still all that stderr holds.
 */
export async function withConsent<Result>(
  { yes, json }: { yes: boolean; json: boolean },
  share: (ask: AskConsent) => Promise<Result>,
): Promise<Result> {
  const deferred: string[] = [];
  const result = await share((disclosure) => {
    const warnings = [
      ...(disclosure.runId === null ? [] : [SHARING_WARNING]),
      ...(disclosure.warnings ?? []).map(textLine),
    ];
    const isShown = !json || (!yes && canPrompt());
    if (isShown) {
      messages.log(previewOf(disclosure, yes));
      for (const warning of warnings) messages.warn(warning);
    } else deferred.push(...warnings);
    if (yes || confirm("Share it?")) return;
    const names = disclosure.parts.map(({ name }) => textLine(name)).join(", ");
    const unseen = isShown
      ? ""
      : ` This would be ${textLine(disclosure.destination)}: ${names}. ${warnings.join(" ")}`;
    throw refuse("confirmation_required", `Nothing was shared.${unseen} To go ahead, add --yes.`);
  });
  for (const warning of deferred) messages.warn(warning);
  return result;
}

export function previewOf({ destination, parts, text }: Disclosure, yes: boolean): string {
  const rows = parts.map(({ name, bytes, about }) =>
    [size(bytes).padStart("1023.9 KiB".length), name, ...(about ? [`(${about})`] : [])].map((cell, column) =>
      column === 0 ? cell : textLine(cell),
    ),
  );
  return [
    `This ${yes ? "will" : "would"} be ${textLine(destination)}:`,
    ...rows.map((cells) => cells.join("  ")),
    ...(text === undefined ? [] : ["", text.trimEnd().replace(/^/gm, "  | "), ""]),
  ].join("\n");
}
