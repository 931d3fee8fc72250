// The flags of a resume, which say what to do about the Run's Issue.

import type { ResumeOptions } from "../../engine/issue.ts";
import { type UsageCode, usageError } from "../../protocol/errors.ts";
import type { Recovery } from "../../protocol/next.ts";
import { SOURCE_CHOICES } from "../../protocol/vocabulary.ts";
import type { Values } from "../command.ts";
import { checkBudget } from "./flags.ts";

export const RESUME_FLAGS = {
  budget: { type: "string", valueHint: "N", description: "How many more Actions the Run may take" },
  "source-file": {
    type: "string",
    valueHint: "FILE",
    description: "A fresh envelope of the Run's Issue",
    completes: "path",
  },
  "use-pinned-source": {
    type: "boolean",
    description: "Go on with the pinned Issue, without looking at it again",
  },
  "source-choice": {
    type: "string",
    valueHint: "pinned|adopt",
    description: "Keep the pinned Issue, or adopt its amendment",
  },
  candidate: { type: "string", valueHint: "ID", description: "The amendment that --source-choice is about" },
} as const;

export function checkResumeFlags(
  args: Values<typeof RESUME_FLAGS>,
  budget: number | undefined,
  recovery: Recovery,
): ResumeOptions {
  const refuse = (code: UsageCode, message: string) => usageError(code, message, recovery);
  const {
    "source-file": sourceFile,
    "use-pinned-source": usePinned,
    "source-choice": word,
    candidate,
  } = args;
  checkBudget(budget, recovery);
  if (sourceFile === "") throw refuse("source_file_required", "--source-file is empty.");
  if ((word === undefined) !== (candidate === undefined) || candidate === "")
    throw refuse("source_choice_requires_candidate", "--source-choice and --candidate go together.");
  const choice = SOURCE_CHOICES.find((each) => each === word);
  if (word !== undefined && !choice)
    throw refuse("invalid_source_choice", "--source-choice is pinned or adopt.");
  if ([sourceFile, usePinned, choice].filter(Boolean).length > 1)
    throw refuse(
      "source_mode_conflict",
      "Give only one of --source-file, --use-pinned-source and --source-choice.",
    );

  if (choice && candidate) return { budget, source: { kind: "choice", choice, candidateId: candidate } };
  return usePinned ? { budget, source: { kind: "use_pinned" } } : { budget, sourceFile };
}
