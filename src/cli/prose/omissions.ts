// What a diff does not show, or an undo does not touch, by cause.

import type { Omission } from "../../query/turn-changes.ts";
import { thousands } from "../../reports/words.ts";
import { type Screen, textLine } from "../screen.ts";

const MAX_LISTED = 20;

const CAUSES: Record<string, string> = {
  ambiguous: "the change may be someone else's",
  ignored: "ignored by Git, so never stored",
  unignored: "ignored by Git until then, so never stored",
  too_large: "over 16 MiB, so never stored",
  converted: "converted by a Git filter, so its bytes are not known",
  submodule: "a submodule",
  nested_repository: "in a repository of its own",
  git_directory: "in a Git directory",
  redacted: "its snapshot was redacted",
  missing_snapshot: "its snapshot is no longer stored",
  not_recorded: "its content was not recorded",
  not_stored: "its snapshot could not be stored",
  deadline: "there was no time to read it",
  older: "older than the command that put it here, so perhaps the only copy",
  moved: "moved from a file that cannot be put back",
  look_missed: "a look at the worktree was missed",
  slow_status: "git status is too slow to run for each command",
};

/** On a terminal, a long list is cut. */
export function firstLines(lines: string[], screen: Screen): string[] {
  if (!screen.isTerminal || lines.length <= MAX_LISTED + 1) return lines;
  const more = `  and ${thousands(lines.length - MAX_LISTED)} more, which --json lists`;
  return [...lines.slice(0, MAX_LISTED), screen.faint(more)];
}

/** `including` is the command that takes in the ambiguous changes. */
export function omissionLines(
  omitted: Omission[],
  heading: string,
  including: string,
  screen: Screen,
): string[] {
  return [...Map.groupBy(omitted, ({ reason }) => reason)].flatMap(([reason, group]) => {
    const paths = group.flatMap(({ path }) => (path === null ? [] : `  ${textLine(path)}`));
    const cause = Object.hasOwn(CAUSES, reason) ? CAUSES[reason] : textLine(reason.replaceAll("_", " "));
    return [
      `${screen.notable(paths.length > 0 ? `${heading}:` : "Gap:")} ${cause}`,
      ...firstLines(paths, screen),
      ...(reason === "ambiguous" ? [`To include: ${including}`] : []),
    ];
  });
}
