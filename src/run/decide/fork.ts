import { escapeControls } from "../../protocol/text.ts";
import { endingWords, succeeded } from "../check-verdict.ts";
import type { EventOf, RunEvent } from "../events.ts";
import { isActiveAnswer, type Run } from "../run.ts";
import { requiredRuns } from "../unresolved.ts";

const MAX_SLUG = 64;
const SUFFIX = "-fork";

/** Not the parent's own, which would then name the fork. */
export const forkSlug = ({ slug }: Run): string =>
  [...slug].slice(0, MAX_SLUG - SUFFIX.length).join("") + SUFFIX;

/** A fork starts with no check run, which must not hide that one was failing. */
export const failedChecks = (parent: Run): string[] =>
  requiredRuns(parent).flatMap(({ event }) =>
    succeeded(event) ? [] : escapeControls(`${event.name} (${endingWords(event)})`),
  );

/** The parent's Outcomes and active answers. Confirmations, checks, usage and settings stay behind. */
export function inheritance(parent: Run, head: EventOf<"run_forked">["parent_head"]): RunEvent[] {
  const steps = [...parent.inherited, ...parent.steps.values()].flatMap(
    ({ id, outcome, voided }): RunEvent[] => {
      const given = parent.answers.get(id);
      const answer =
        given && isActiveAnswer(given)
          ? { text: given.text, payload_sha256: given.payloadSha256, at: given.at }
          : null;
      return outcome ? [{ type: "step_inherited", outcome, voided, answer }] : [];
    },
  );
  return [{ type: "run_forked", parent_run_id: parent.id, parent_head: head }, ...steps];
}
