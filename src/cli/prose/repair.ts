import { plural } from "../../protocol/text.ts";
import type { RunLocation } from "../../recovery/location.ts";
import type { Repair, RepairResult } from "../../recovery/repair.ts";
import type { Context } from "../command.ts";
import { type Screen, textLine } from "../screen.ts";
import { type Field, fieldLines } from "./fields.ts";
import { onwardLines, rootFlag, shellCommand } from "./next.ts";
import { listAddresses } from "./redaction.ts";

interface Report extends RepairResult {
  chapters: string[];
  apply: boolean;
  place: RunLocation;
  /** The files that `--from` gave. */
  from: string[];
  /** Those, and then the fetched and archived copies. */
  copies: string[];
}

export function describeRepair(report: Report, screen: Screen, context: Context): string {
  const { run, repair, apply, from } = report;
  const name = `Run ${screen.id(run.id)} (${textLine(run.slug)})`;
  const chapters = report.chapters.map((problem): Field => ["Chapter", problem]);
  if (!repair) return [`The journal of ${name} is intact.`, ...fieldLines(screen, chapters)].join("\n");

  const fields = fieldLines(screen, [...repairFields(repair, report), ...chapters]);
  const next = onwardLines(run, report.place, context);
  if (apply) return [`Repaired ${name}, which is ${run.state}.`, ...fields, ...next].join("\n");
  const flags = [...from.flatMap((path) => ["--from", path]), ...rootFlag(context)];
  return [
    `The journal of ${name} is ${screen.bad("damaged")}. Nothing was changed. A repair would leave it ${run.state}.`,
    ...fields,
    `Next: ${shellCommand(["slipway", "repair", screen.id(run.id), ...flags, "--yes"])}`,
  ].join("\n");
}

function repairFields(repair: Repair, { run, apply, copies }: Report): Field[] {
  const { damage, kept, lost, restored, lostTexts, divergent, wasGoRun, original } = repair;
  const last = run.latest && `, up to step ${run.latest.index + 1} (${run.latest.kind})`;
  return [
    ["Damage", damage.message],
    ["Kept", `${plural(kept, "record")}${last ?? ""}${restored > 0 ? `; ${restored} from a copy` : ""}`],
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
    [
      "Foreign",
      repair.needsTakeOver
        ? "Only the copy vouches for commands or paths that it restores, so the Run must be taken over."
        : null,
    ],
    ...divergent.map((index): Field => ["Unused", `${copies[index]} is not a copy of this journal.`]),
    [
      "Format",
      wasGoRun ? "The repair also migrates the Run, so the Go tool cannot open it afterwards." : null,
    ],
    ["Original", original && `${apply ? "Kept" : "To be kept"} as ${original}`],
  ];
}
