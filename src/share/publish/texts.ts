// The texts in evidence: cut to their limits, or kept at home behind the journal's own commitments.
import type { Conversation, Turn } from "../../conversation/conversation.ts";
import { openConversations } from "../../engine/conversations.ts";
import type { Repository } from "../../engine/repository.ts";
import { type EvidenceTurn, MAX_EVIDENCE_LABEL, MAX_EVIDENCE_TEXT } from "../../protocol/evidence.ts";
import { clip } from "../../protocol/text.ts";
import { openAndScan } from "../../store/held.ts";
import { requireIntact } from "../../store/journal.ts";
import { textsOf } from "../../store/record.ts";

export class SharedTexts {
  /** Those that were cut, whole. A cut could leave part of a credential, which no search would recognise. */
  readonly uncut: string[] = [];

  label = (text: string): string => this.#within(text, MAX_EVIDENCE_LABEL);
  prose = (text: string): string => this.#within(text, MAX_EVIDENCE_TEXT);
  labelOrNull = (text: string | null | undefined): string | null => (text ? this.label(text) : null);

  #within(text: string, limit: number): string {
    const kept = clip(text, limit);
    if (kept !== text) this.uncut.push(text);
    return kept;
  }
}

/** By turn, and then by the text. */
export type Commitments = Map<Turn | undefined, Map<unknown, string>>;

/** Those of the prompts and replies in the journals of `conversations`. */
export async function readCommitments({ disk, workspace }: Repository, conversations: Set<Conversation>) {
  const store = openConversations(disk, workspace.git_common_dir);
  const found: Commitments = new Map();
  for (const { id, turnsByKey } of conversations) {
    const { records } = await store.hold(id, "shared", (held) => requireIntact(openAndScan(held)));
    const isExchange = ({ type }: { type: string }) => type === "prompt_submitted" || type === "turn_ended";
    for (const record of records.filter(({ events }) => events.some(isExchange))) {
      for (const { event: index, value, commitment } of textsOf(record)) {
        const event = record.events[index];
        if (!event || !isExchange(event) || !("turn" in event)) continue;
        const turn = turnsByKey.get(event.turn ?? "");
        found.set(turn, (found.get(turn) ?? new Map()).set(value, commitment));
      }
    }
  }
  return found;
}

/** With `revealed`, the texts go too. One that still waits beside the journal has no commitment yet. */
export function exchangeOf(
  turn: Turn,
  commitments: Commitments,
  revealed: SharedTexts | undefined,
): Pick<EvidenceTurn, "prompts" | "reply"> {
  const told = (text: string) => ({
    commitment: commitments.get(turn)?.get(text) ?? null,
    ...(revealed && { text: revealed.prose(text) }),
  });
  return { prompts: turn.prompts.map(told), reply: turn.reply === null ? null : told(turn.reply) };
}
