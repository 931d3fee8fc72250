import { plural } from "../../protocol/text.ts";
import { isBare, type PrunePlan } from "../../recovery/prune.ts";
import { roughly, size } from "../../reports/words.ts";
import { type Screen, textLine } from "../screen.ts";
import { paintState } from "./fields.ts";
import { table } from "./table.ts";

export function describePrune(plan: PrunePlan, deleted: boolean, screen: Screen): string {
  const { runs, orphans, keptOrphans, pushed, live, unavailable } = plan;
  const now = Date.now();
  const rows = runs.map(({ id, run, bytes, refs }) => [
    screen.id(id),
    run ? paintState(run, screen) : screen.bad("damaged"),
    run ? roughly(now - Date.parse(run.updatedAt)) : "-",
    size(bytes),
    String(refs.length),
    run ? textLine(run.slug) : "-",
  ]);
  const listing = [
    ...(rows.length > 0 ? [table(screen, ["RUN", "STATE", "IDLE", "SIZE", "REFS", "SLUG"], rows)] : []),
    ...orphans.map(({ name }) => `Ref of a deleted Run: ${textLine(name)}`),
    ...keptOrphans.map(
      ({ name }) =>
        `Kept: ${textLine(name)} is of a deleted Run, so it goes only by its ID or with no filter.`,
    ),
    ...pushed.map(
      ({ name }) => `Kept: ${textLine(name)} came from another clone, so it goes only by git update-ref -d.`,
    ),
    ...live.map(({ id, state }) => `Kept: Run ${screen.id(id)} is ${state}, so it goes only by its ID.`),
    ...unavailable.map(
      ({ id, code }) => `Kept: Run ${screen.id(id)} cannot be read (${code}), so it goes only by its ID.`,
    ),
  ];
  return [...listing, ...(listing.length > 0 ? [""] : []), ...verdict(plan, deleted)].join("\n");
}

function verdict({ selection, runs, orphans, objectBytes }: PrunePlan, deleted: boolean): string[] {
  if (runs.length + orphans.length === 0) {
    return [
      `Nothing to delete.${isBare(selection) ? " Choose Runs by ID, or with --ended or --older-than." : ""}`,
    ];
  }
  const bytes = runs.reduce((sum, run) => sum + run.bytes, 0);
  const refs = runs.reduce((sum, run) => sum + run.refs.length, orphans.length);
  const what = [
    runs.length > 0 && `${plural(runs.length, "Run")} (${size(bytes)})`,
    refs > 0 && plural(refs, "ref"),
  ]
    .filter(Boolean)
    .join(" and ");
  return [
    deleted ? `Deleted ${what}.` : `Would delete ${what}. Add --yes to do it.`,
    ...(objectBytes
      ? [`What only the refs hold (${size(objectBytes)}) stays on disk until git gc expires it.`]
      : []),
  ];
}
