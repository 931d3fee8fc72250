// Text that is given as an argument, in a file or on standard input.

import { isGarbled } from "../../platform/runtime.ts";
import { readInput, STDIN } from "../../platform/stdio.ts";
import { type UsageCode, usageError } from "../../protocol/errors.ts";
import { MAX_ANSWER, MAX_GOAL } from "../../protocol/limits.ts";
import type { Recovery } from "../../protocol/next.ts";
import {
  decodeUtf8,
  describeEncoding,
  encodedSize,
  firstControl,
  GARBLED_ARGUMENT,
  isBlank,
  isUtf16,
} from "../../protocol/text.ts";

export interface TextFlags {
  text: string | undefined;
  file: string | undefined;
  stdin: boolean;
}

const KINDS = {
  goal: { limit: MAX_GOAL, tooLarge: "action_too_large" },
  answer: { limit: MAX_ANSWER, tooLarge: "answer_too_large" },
} as const;

/** The text without any byte order mark, or undefined if none was given. */
export function readText(kind: keyof typeof KINDS, flags: TextFlags, next?: Recovery): string | undefined {
  const { limit, tooLarge } = KINDS[kind];
  const refuse = (code: UsageCode, problem: string) => usageError(code, `The ${kind} ${problem}.`, next);
  const oversize = () => refuse(tooLarge, `is over the limit of ${limit} bytes`);

  const ways = [flags.text !== undefined, flags.file !== undefined, flags.stdin].filter(Boolean).length;
  if (ways === 0) return undefined;
  if (ways > 1)
    throw refuse(`${kind}_mode_conflict`, "must come from one place: an argument, a file or standard input");
  if (flags.file !== undefined && isBlank(flags.file))
    throw refuse(`${kind}_file_required`, "file's path is blank");

  let { text } = flags;
  if (text === undefined) {
    const bytes = readInput(flags.file ?? STDIN, limit, (problem) => refuse(`${kind}_unavailable`, problem));
    if (!bytes) throw oversize();
    text = decodeUtf8(bytes);
    if (text === undefined || isUtf16(bytes)) throw refuse(`invalid_${kind}`, describeEncoding(bytes));
  } else if (isGarbled(text)) {
    throw refuse(`invalid_${kind}`, GARBLED_ARGUMENT);
  }
  const control = isBlank(text) ? undefined : firstControl(text);
  if (control) throw refuse(`invalid_${kind}`, `holds the control character ${control}`);
  if (encodedSize(text) > limit) throw oversize();
  return text;
}
