// The JSON of `why`, for every front end.
import { countByOrigin } from "../attribution/authorship.ts";
import type { Explanation } from "./explain.ts";
import { sharedBehind } from "./origins/shared-turns.ts";
import { authorshipFields } from "./origins/turns.ts";

export function explanationView({
  target,
  runs,
  unavailable,
  lines,
  files,
  work,
  witnessed,
  story,
}: Explanation) {
  return {
    target,
    runs,
    unavailable,
    lines,
    files: files.map((file) => ({ path: file.path, lines: countByOrigin(file.lines) })),
    ...work,
    shared: sharedBehind(files),
    checks: [
      ...runs.flatMap(({ run_id, checks }) => checks.map((check) => ({ ...check, run_id }))),
      ...witnessed,
    ],
    ...(story && {
      line: {
        line: story.line,
        ...authorshipFields(story.authorship),
        commit: story.committed?.commit ?? null,
        text: story.text,
      },
      later_turns: story.laterTurns,
      commands_after: story.commandsAfter,
    }),
  };
}
