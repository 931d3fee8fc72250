// `prune --conversations`.
import type { Repository } from "../../engine/repository.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { type ConversationPrune, pruneConversations } from "../../recovery/conversation-prune.ts";
import { isEmptyFilter, type PruneSelection } from "../../recovery/prune.ts";
import { roughly, size } from "../../reports/words.ts";
import type { Reply } from "../command.ts";
import { table } from "../prose/table.ts";
import { type Screen, textLine } from "../screen.ts";

export async function pruneConversationsReply(
  repository: Repository,
  selection: PruneSelection,
  deletes: boolean,
): Promise<Reply> {
  const plan = await pruneConversations(repository, selection, deletes);
  const { conversations, snapshots, live, unavailable } = plan;
  const bytes = conversations.reduce((sum, each) => sum + each.bytes, 0);
  return {
    json: () => ({
      contract_version: CONTRACT_VERSION,
      deleted: deletes,
      conversations: conversations.map(({ id, facts, bytes }) => ({
        id,
        agent: facts?.agent ?? null,
        updated_at: facts?.updatedAt ?? null,
        turn_count: facts?.turnCount ?? null,
        bytes,
      })),
      bytes,
      snapshots,
      kept_live: live,
      unavailable,
    }),
    prose(screen) {
      const what = [
        ...(conversations.length > 0
          ? [`${plural(conversations.length, "conversation")} (${size(bytes)})`]
          : []),
        ...(snapshots.count > 0 ? [`${plural(snapshots.count, "snapshot")} (${size(snapshots.bytes)})`] : []),
      ].join(" and ");
      const listing = listingOf(plan, screen);
      const total = deletes ? `Deleted ${what}.` : `Would delete ${what}. Add --yes to do it.`;
      return [
        ...listing,
        ...(listing.length > 0 ? [""] : []),
        what ? total : "Nothing to delete.",
        ...(isEmptyFilter(selection)
          ? ["Choose conversations by ID, or with --ended or --older-than (0s takes all)."]
          : []),
        ...(conversations.length > 0
          ? ["The agents' own transcripts stay, but import will pass over them."]
          : []),
      ].join("\n");
    },
  };
}

function listingOf({ conversations, live, unavailable }: ConversationPrune, screen: Screen): string[] {
  const now = Date.now();
  const rows = conversations.map(({ id, facts, bytes }) => [
    id,
    facts ? roughly(now - Date.parse(facts.updatedAt)) : screen.bad("damaged"),
    size(bytes),
    textLine(facts?.prompt ?? "-"),
  ]);
  return [
    ...(rows.length > 0 ? [table(screen, ["CONVERSATION", "IDLE", "SIZE", "PROMPT"], rows)] : []),
    ...live.map((id) => `Kept: ${id} is at work, so it goes only by its ID.`),
    ...unavailable.map(({ id, code }) => `Kept: ${id} cannot be read (${code}), so it goes only by its ID.`),
  ];
}
