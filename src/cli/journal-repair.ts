// What `repair` prints of any kind of journal.
import { plural } from "../protocol/text.ts";
import { listAddresses } from "../recovery/journal-redaction.ts";
import type { JournalRepair } from "../recovery/journal-repair.ts";
import type { Field } from "./prose/fields.ts";

export const repairJson = (repair: JournalRepair | undefined, copies: string[], apply: boolean) => ({
  repaired: apply && repair !== undefined,
  damage: repair ? { line: repair.damage.line, message: repair.damage.message } : null,
  kept_records: repair?.kept ?? null,
  lost_records: repair?.lost ?? 0,
  restored_records: repair?.restored ?? 0,
  lost_texts: repair?.lostTexts ?? [],
  copies,
  unused_copies: repair?.divergent.map((index) => copies[index]) ?? [],
  original: repair?.original ?? null,
});

export function journalRepairFields(
  { damage, kept, lost, restored, lostTexts, divergent, original }: JournalRepair,
  { apply, copies, keptUpTo }: { apply: boolean; copies: string[]; keptUpTo?: string },
  own: Field[] = [],
): Field[] {
  return [
    ["Damage", damage.message],
    ["Kept", `${plural(kept, "record")}${keptUpTo ?? ""}${restored > 0 ? `; ${restored} from a copy` : ""}`],
    ["Lost", lost > 0 ? `${plural(lost, "record")}. Files in the worktree are not touched.` : "No record"],
    [
      "Texts",
      lostTexts.length > 0 ? `Lost from the records that are kept:\n${listAddresses(lostTexts)}` : null,
    ],
    ["Copies", restored > 0 ? copies.filter((_, index) => !divergent.includes(index)).join("\n") : null],
    [
      "Secrets",
      restored > 0 && lost > 0
        ? "If a lost record was a redaction, the copy brings its secret back. Redact it again."
        : null,
    ],
    ...divergent.map((index): Field => ["Unused", `${copies[index]} is not a copy of this journal.`]),
    ...own,
    ["Original", original && `${apply ? "Kept" : "To be kept"} as ${original}`],
  ];
}
