// The events of the checks that an agent ran itself.
import * as v from "valibot";
import { count, event, freeTextList, sealed, time } from "../protocol/fields.ts";

/** As in a Run. Null where it could not be computed. */
export const checkedTree = v.nullable(v.strictObject({ id: sealed, nested: v.nullable(sealed) }));

const call = {
  turn: v.nullable(sealed),
  subagent: v.optional(sealed),
  at: v.optional(time),
  call_id: sealed,
};
export const checkResult = {
  name: sealed,
  /** Null if a command line of several checks failed, so that this one may not even have run. */
  exit_code: v.nullable(count),
  tree_before: checkedTree,
  tree_after: checkedTree,
};

export const CHECK_EVENTS = [
  /** The configured checks, when the conversation began. Only the first of these events counts. */
  event("checks_pinned", {
    checks: v.array(v.strictObject({ name: sealed, argv: freeTextList })),
    required_checks: v.array(sealed),
  }),
  event("check_began", { ...call, names: v.array(sealed), tree: checkedTree }),
  event("check_witnessed", { ...call, ...checkResult, duration_ms: v.nullable(count) }),
  /** The gate did not let the turn end. */
  event("agent_sent_back", { turn: call.turn, at: call.at, names: v.array(sealed) }),
] as const;
