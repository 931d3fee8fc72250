// What `redact` prints, whatever it was taken out of.
import type { OutOfReach, TextToRemove } from "../recovery/journal-redaction.ts";
import { type Screen, textLine } from "./screen.ts";

export const REDACTION_WARNINGS = [
  "This is no secure erase: the disk and its backups may still hold the old bytes.",
  "If the secret is a credential, rotate it.",
];

export const textsJson = (texts: TextToRemove[]) =>
  texts.map(({ address, isDerived }) => ({ ...address, derived: isDerived }));

export const reachLines = (outOfReach: OutOfReach[], screen: Screen): string[] => [
  "",
  screen.strong("Out of reach"),
  ...outOfReach.map(({ detail }) => `- ${textLine(detail)}`),
  "",
  ...REDACTION_WARNINGS.map(screen.notable),
];
