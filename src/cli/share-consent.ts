// The step before anything of a Run is shared: search it, show it, warn, and ask.

import { size } from "../reports/words.ts";
import { type Part, requireNoCredentials } from "../share/disclosure.ts";
import { refuse } from "../share/errors.ts";
import { canPrompt, confirm, messages } from "./messages.ts";
import { textLine } from "./screen.ts";

export const SHARING_WARNING =
  "Goals, answers, findings and the output of checks can hold customers' names and unreleased plans. Read them before you share them.";

export const SHARE_YES_FLAG = { type: "boolean", description: "Share it without being asked" } as const;

export interface Sharing {
  runId: string;
  /** Finishes "This would be …", such as `pushed to origin`. */
  fate: string;
  parts: Part[];
  /** Shown whole, for what is short enough to read here. */
  text?: string;
  /** Sentences, beside the one that is always given. */
  warnings?: string[];
}

/**
 * Calls `share` only if no credential is recognised and the user agrees. With `json` and no prompt, the
 * warnings come afterwards, so that a failure is still all that stderr holds.
 */
export async function shareWithConsent<Result>(
  sharing: Sharing,
  { yes, json }: { yes: boolean; json: boolean },
  share: () => Promise<Result>,
): Promise<Result> {
  const { runId, fate, parts } = sharing;
  await requireNoCredentials(runId, parts);
  const warnings = [SHARING_WARNING, ...(sharing.warnings ?? [])];
  const warn = () => {
    for (const warning of warnings) messages.warn(warning);
  };
  const isShown = !json || (!yes && canPrompt());
  if (isShown) {
    messages.log(preview(sharing, yes));
    warn();
  }
  if (!yes && !confirm("Share it?")) {
    const names = parts.map(({ name }) => textLine(name)).join(", ");
    const unseen = isShown ? "" : ` This would be ${textLine(fate)}: ${names}. ${warnings.join(" ")}`;
    throw refuse("confirmation_required", `Nothing was shared.${unseen} To go ahead, add --yes.`);
  }
  const result = await share();
  if (!isShown) warn();
  return result;
}

function preview({ fate, parts, text }: Sharing, yes: boolean): string {
  const rows = parts.map(({ name, bytes, about }) =>
    [size(bytes).padStart("1023.9 KiB".length), name, ...(about ? [`(${about})`] : [])].map((cell, column) =>
      column === 0 ? cell : textLine(cell),
    ),
  );
  return [
    `This ${yes ? "will" : "would"} be ${textLine(fate)}:`,
    ...rows.map((cells) => cells.join("  ")),
    ...(text === undefined ? [] : ["", text.trimEnd().replace(/^/gm, "  | "), ""]),
  ].join("\n");
}
