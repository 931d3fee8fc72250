import type { RunEvent } from "../events.ts";
import { isLive, type Run } from "../run.ts";
import { withAnnex } from "./annex.ts";
import { refusal, staleAction } from "./common.ts";
import { type RoutingFacts, route } from "./route.ts";

export function decideSkip(run: Run, actionId: string, facts: RoutingFacts): RunEvent[] {
  if (!isLive(run))
    throw refusal(run, "run_not_skippable", `Run ${run.id} is ${run.state} and has no Action to skip.`);
  if (run.current?.id !== actionId) throw staleAction(run);
  const routed = route(run, run.current, undefined, facts);
  return withAnnex(run, [{ type: "action_skipped", action_id: actionId }, ...routed], facts.unmetChecks);
}
