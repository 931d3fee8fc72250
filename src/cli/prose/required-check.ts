import { commandWords } from "../../protocol/text.ts";
import { code, type Line, strong } from "../../reports/document.ts";
import type { CheckVerdict } from "../../share/attestation/policy.ts";

export const requiredLine = ({ name, command, ok, reason }: CheckVerdict): Line => [
  strong(name),
  command && code(commandWords(command)),
  { text: reason, tone: ok ? "faint" : "bad" },
];
