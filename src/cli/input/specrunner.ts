import type { RunSource } from "../../query/known-runs.ts";
import type { Context } from "../command.ts";

export const SPECRUNNER_FLAG = {
  type: "string",
  valueHint: "DIR",
  description: "Read SpecRunner's jobs under DIR/changes/ instead of Runs",
  completes: "path",
} as const;

/** With `--specrunner`, no Git repository is needed. */
export const runSource = async (specrunner: string | undefined, context: Context): Promise<RunSource> =>
  specrunner === undefined ? context.repository() : { specrunner };
