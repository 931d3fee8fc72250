// The gate: an agent that changed files is sent back until the required checks have passed on the present tree.
import type { CheckProgress } from "../../conversation/check-progress.ts";
import type { ConversationEvent } from "../../conversation/events.ts";
import { appendEvents, peekProgress } from "../../engine/append-conversation.ts";
import { Candidates } from "../../engine/candidates.ts";
import { openRepository } from "../../engine/repository.ts";
import { workspaceIdentity } from "../../protocol/workspace.ts";
import { judgeWitnessed } from "../../reports/conversation/checks.ts";
import type { Tree } from "../../run/events/audit.ts";
import { judgeRun, precedesLoss } from "../../run/unresolved.ts";
import type { Visit } from "../hook/visit.ts";
import { treeOrGap } from "./witness.ts";

/** codex would go on for ever. */
const MAX_SENT_BACK = 2;
const LOCK_WAIT_MS = 500;

type Pinned = CheckProgress["pinned"][number];

/** What to tell an agent that may not end its turn yet. It throws rather than send one back without counting that. */
export async function gateRequest(visit: Visit): Promise<string | undefined> {
  // Read again, for what the last look of the turn found.
  const { pinned, latest, hasChangedFiles, timesSentBack } = peekProgress(visit.journal).checks;
  const required = pinned.filter(({ isRequired }) => isRequired);
  if (required.length === 0 || !hasChangedFiles || timesSentBack >= MAX_SENT_BACK) return undefined;

  const events: ConversationEvent[] = [];
  const tree = await treeOrGap(visit, events);
  const unmet: string[] = [];
  const names: string[] = [];
  // Without a tree, no run of a check could satisfy the gate.
  for (const check of tree ? required : []) {
    const ran = latest.find(({ name }) => name === check.name);
    const verdict = ran && judgeWitnessed(ran, tree);
    if (
      verdict?.status === "witnessed" ||
      (verdict?.status !== "failed" && (await passedInRun(visit, check, tree)))
    )
      continue;
    names.push(check.name);
    unmet.push(`- ${check.name} (${verdict?.reason ?? "not run yet"}): ${check.argv.map(quoted).join(" ")}`);
  }
  if (names.length > 0) events.push({ type: "agent_sent_back", turn: visit.moment.turn, names });
  if (events.length > 0) await appendEvents(visit.journal, events, LOCK_WAIT_MS);
  if (names.length === 0) return undefined;
  return [
    "slipway: this turn changed files, and these required checks have not passed on the files as they now are.",
    ...unmet,
    `Run each as a command of its own, exactly as written and with no pipe, in ${quoted(visit.location.root)}. Fix what fails, or say why you cannot.`,
  ].join("\n");
}

const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Whether `slipway check` saw it pass, for a Run of this worktree that is unfinished or the latest. */
async function passedInRun({ location }: Visit, { argv }: Pinned, tree: Tree | null): Promise<boolean> {
  const candidates = new Candidates(
    openRepository(workspaceIdentity(location.root, location.gitDir, location.commonDir)),
  );
  return [...(await candidates.unfinished()), await candidates.first()].some((candidate) => {
    const run = candidate?.local ? candidate.run : undefined;
    const ran = run?.checks.runs.findLast(
      (each) => each.directory === "" && each.argv.join("\0") === argv.join("\0"),
    );
    return run && ran && !precedesLoss(run, ran) && judgeRun(ran, tree).status === "passed";
  });
}
