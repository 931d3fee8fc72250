import { hardenedTree } from "../changes/hardened-tree.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { treeOrNull } from "../engine/facts.ts";
import { enclosingWorktree } from "../git/locate.ts";
import { type WitnessedRow, witnessedRows } from "../reports/conversation/checks.ts";

const TIMEOUT_MS = 30_000;

/** Against today's tree of the conversation's worktree, computed as the hook computed the trees that they ran on. */
export async function conversationChecks(
  conversation: Conversation,
  commonDir: string,
): Promise<WitnessedRow[]> {
  const { place, checkRuns } = conversation;
  const found = place && checkRuns.length > 0 ? enclosingWorktree(place.worktree) : undefined;
  // The path comes from a journal, and may be another repository's by now.
  const isThere = found?.commonDir === commonDir && found.root === place?.worktree;
  return witnessedRows(
    conversation,
    isThere ? await treeOrNull(hardenedTree(found, Date.now() + TIMEOUT_MS)) : null,
  );
}
