import { join } from "node:path";
import { openConversations, readConversation } from "../../src/engine/conversations.ts";
import { nativeDisk } from "../../src/platform/native-disk.ts";

/** What a conversation in the sandbox's store says, leaving out the sentences that slipway derives and may reword. */
export async function conversationFacts(box, id) {
  const store = openConversations(nativeDisk(), join(box.root, ".git"));
  const { agent, origin, turns, gaps, runs, usage } = await readConversation(store, id);
  const { snapshots, skipped_events } = box.ok(["verify", id, "--json"]).json;
  const facts = {
    agent,
    origin,
    turns: turns.map(({ id, status, prompts, reply, calls, changes }) => ({
      id,
      status,
      prompts,
      reply,
      calls: Array.from(calls.values(), ({ began, ended }) => [began.tool, began.command, ended?.exit_code]),
      changes: changes.map(({ origin, basis, files }) => ({ origin, basis, files })),
    })),
    gaps: gaps.map(({ reason }) => reason),
    runs: [...runs],
    tokens: Array.from(usage.replies.values(), ({ tokens }) => tokens),
    snapshots,
    skipped_events,
    events: (await store.read(id)).records.flatMap(({ events }) => events.map(({ type }) => type)),
  };
  return JSON.parse(JSON.stringify(facts));
}
