// The checks that agents ran themselves after writing some lines.
import { treeOrNull } from "../../engine/facts.ts";
import type { Repository } from "../../engine/repository.ts";
import { committedTree } from "../../git/tree.ts";
import { type WitnessedRow, witnessedRows } from "../../reports/conversation/checks.ts";
import type { TurnBehind } from "./turns.ts";

export type ConversationCheck = WitnessedRow & { conversation_id: string };

/**
 * For each conversation, its runs from its first of `turns` on, and none before `since`.
 * They are judged against the tree of `commit`, or else today's.
 */
export async function witnessedChecks(
  repository: Repository,
  turns: TurnBehind[],
  commit: string | null,
  since = 0,
): Promise<ConversationCheck[]> {
  const checked = [...Map.groupBy(turns, ({ conversation }) => conversation)].map(
    ([conversation, [first]]) => {
      const from = Math.max(since, Date.parse(first?.turn.startedAt ?? conversation.startedAt));
      return {
        ...conversation,
        checkRuns: conversation.checkRuns.filter(({ at }) => Date.parse(at) >= from),
      };
    },
  );
  const treeOf = async () =>
    commit === null
      ? treeOrNull(repository.worktree.tree())
      : { id: await committedTree(repository.workspace, commit), nested: null };
  const tree = checked.some(({ checkRuns }) => checkRuns.length > 0) ? await treeOf() : null;
  return checked.flatMap((conversation) =>
    witnessedRows(conversation, tree).map((row) => ({ ...row, conversation_id: conversation.id })),
  );
}
