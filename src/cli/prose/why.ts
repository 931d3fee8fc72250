import type { UnavailableRun } from "../../engine/listing.ts";
import { plural } from "../../protocol/text.ts";
import { badge, code, faint, field, type Line, listField, type Section } from "../../reports/document.ts";
import { CHECK_TONES, commandBeside } from "../../reports/sections/evidence.ts";
import { STATE_TONES } from "../../reports/sections/record.ts";
import { costWords, shortHash, timeWords } from "../../reports/words.ts";
import type { WhyRow } from "../commands/why.ts";
import { type Screen, textLine } from "../screen.ts";
import { printSections } from "./document.ts";

const MAX_PATHS = 8;

interface Why {
  target: { commit: string | null; path: string | null };
  runs: WhyRow[];
  unavailable: UnavailableRun[];
}

export function printWhy({ target, runs, unavailable }: Why, searched: number, screen: Screen): string {
  const subject = target.commit ? `commit ${shortHash(target.commit)}` : textLine(target.path ?? "");
  const found =
    runs.length > 0
      ? printSections(
          runs.map((row) => sectionOf(row, target.commit !== null, screen)),
          screen,
        )
      : `No Run is known to be behind ${subject} (${searched} searched). slipway fetch brings those that others pushed.`;
  const unread = unavailable.map(({ id, detail }) => `Not searched: ${textLine(id)}. ${textLine(detail)}`);
  return [found, unread.join("\n")].filter(Boolean).join("\n\n");
}

function matchWords({ match, changed_tree }: WhyRow, isCommit: boolean): string {
  switch (match) {
    case "tree":
      return `The Run ended with this commit's tree${changed_tree ? "" : ", but changed nothing itself"}.`;
    case "patch":
      return "The commit makes the Run's change, on another base.";
    case "content":
      return `The Run left these as they are ${isCommit ? "in the commit" : "today"}.`;
    case "path":
      return "The Run changed these, but they are not as it left them.";
    case "declared":
      return "The agent said that it writes these. Git showed no change.";
  }
}

function sectionOf(row: WhyRow, isCommit: boolean, screen: Screen): Section {
  const { run_id, slug, state, created_at, match, paths, goal, decisions, checks, cost } = row;
  const files = paths.slice(0, MAX_PATHS).map((path): Line => [code(path)]);
  if (paths.length > MAX_PATHS) files.push([faint(`and ${plural(paths.length - MAX_PATHS, "other")}`)]);
  const checkLines = checks.map(({ name, status, argv, observed }): Line => {
    const command = commandBeside(name, argv, observed?.directory);
    return [code(name), badge(status, CHECK_TONES[status]), command && code(command, "faint")];
  });
  if (checks.length === 0) checkLines.push([faint("none")]);
  else if (isCommit && match !== "tree" && state === "ended")
    checkLines.push([{ text: "These are about the Run's own tree, not this commit's.", tone: "notable" }]);
  const fields = [
    ...field(
      "Match",
      badge(match, match === "tree" || match === "patch" ? "good" : "notable"),
      matchWords(row, isCommit),
    ),
    ...listField("Files", files),
    ...field("State", badge(state, STATE_TONES[state]), faint(`started ${timeWords(created_at)}`)),
    ...field("Goal", goal.trim()),
    ...listField(
      "Decided",
      decisions.map(({ status, question, answer }) => [
        textLine(question),
        status !== "answered" && badge(status, "faint"),
        answer && `→ ${textLine(answer)}`,
      ]),
    ),
    ...listField("Checks", checkLines),
    ...field("Cost", costWords(cost)),
  ];
  return {
    title: `Run ${textLine(screen.id(run_id))}  ${textLine(slug)}`,
    blocks: [{ kind: "fields", fields }],
  };
}
