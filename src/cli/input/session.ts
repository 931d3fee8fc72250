// Which Run a `session` command means. A session may be in any worktree, or in one that is gone.
import { requireTmux } from "../../drive/session/tmux.ts";
import { readRun } from "../../engine/load.ts";
import type { Repository } from "../../engine/repository.ts";
import { LIVE, type RunKind, runsThatAre, selectRun } from "../../engine/select.ts";
import { runCommand } from "../../protocol/next.ts";
import { generationsOf } from "../../run/generations.ts";
import type { Run } from "../../run/run.ts";
import type { Context } from "../command.ts";
import { checkRunReference } from "./flags.ts";

/** Those of this worktree, or failing that of the repository. An ended Run that is damaged is passed over. */
const sessionsThatAre = (description: string, test: (run: Run) => boolean): RunKind => ({
  description,
  list: runCommand("list-sessions", ["session", "list"]),
  async find(candidates) {
    const all = await runsThatAre(description, test, { anywhere: true, ended: true }).find(candidates);
    const found = all.filter(({ run, isEnded }) => run || !isEnded);
    return found.some(({ local }) => local) ? found.filter(({ local }) => local) : found;
  },
});

const hasConversation = (run: Run): boolean => generationsOf(run).length > 0;

export const WITH_CONVERSATION = sessionsThatAre("linked to a conversation", hasConversation);

export const UNFINISHED_WITH_CONVERSATION = sessionsThatAre(
  "unfinished and linked to a conversation",
  (run) => run.state !== "ended" && hasConversation(run),
);

export const WITH_OPEN_SESSION = sessionsThatAre("open in a session", (run) => {
  const session = generationsOf(run).findLast(({ tmux }) => tmux);
  return session !== undefined && !session.ended;
});

/** For the command to say what that Run lacks. */
const ONLY_LIVE: RunKind = {
  async find(candidates) {
    const live = await LIVE.find(candidates);
    return live.length === 1 ? live : [];
  },
};

export async function sessionRun(
  given: string | undefined,
  context: Context,
  kind: RunKind,
): Promise<[Repository, Run]> {
  const reference = checkRunReference(given);
  await requireTmux();
  const repository = await context.repository();
  return [repository, await readRun(repository, await selectRun(repository, reference, kind, ONLY_LIVE))];
}
