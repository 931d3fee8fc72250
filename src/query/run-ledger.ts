import type { Repository } from "../engine/repository.ts";
import type { History } from "../engine/scan-history.ts";
import { type Ledger, ledgerOf, type UsageGap } from "../reports/usage/ledger.ts";

/** A Run's ledger, with a gap for each conversation whose latest replies it has not read. */
export async function runLedgerToday(
  repository: Repository,
  history: Pick<History, "run" | "records">,
): Promise<Ledger> {
  const ledger = ledgerOf(history.run);
  if (history.run.conversations.size === 0) return ledger;
  const { unreadConversations } = await import("../engine/usage/unread.ts");
  const unread = (await unreadConversations(repository, history)).map(
    ({ agent, id }): UsageGap => ({ reason: "replies_unread", agent, conversation_id: id }),
  );
  return { ...ledger, gaps: [...ledger.gaps, ...unread] };
}
