// Whether a Run's transcripts hold replies that its journal lacks, so that no report calls its sum complete.
import { loadAgent } from "../../agents/registry.ts";
import { hasGrown } from "../../agents/transcript-file.ts";
import { tokenTotal } from "../../protocol/tokens.ts";
import type { TrackedConversation } from "../../run/events/usage.ts";
import type { Run } from "../../run/run.ts";
import { conversationsOf, cursorsOf } from "../../run/usage.ts";
import { awaitsTakeOver } from "../arrival.ts";
import type { Repository } from "../repository.ts";
import type { History } from "../scan-history.ts";
import { findNewUsage, rivalsOf, runEndIn } from "./record.ts";

/** The conversations in which `usage sync` would find more tokens for a Run. It takes no lock, and writes nothing. */
export async function unreadConversations(
  repository: Repository,
  { run, records }: Pick<History, "run" | "records">,
): Promise<TrackedConversation[]> {
  if (awaitsTakeOver(repository, run) || !(await mayHaveGrown(run))) return [];
  const unreadBeside = async (rivals: Run[]) => {
    const { events } = await findNewUsage(run, rivals, runEndIn(records), { command: "usage" });
    return events.flatMap((event) =>
      event.type === "usage_observed" && event.entries.some(({ tokens }) => tokenTotal(tokens) > 0)
        ? event.conversation
        : [],
    );
  };
  // Other Runs can only take replies away, and are costly to load.
  return (await unreadBeside([])).length > 0 ? unreadBeside(await rivalsOf(repository, run)) : [];
}

/** Whether a transcript that the Run has read is longer now. That spares most Runs a search of the agent's home. */
async function mayHaveGrown(run: Run): Promise<boolean> {
  for (const conversation of conversationsOf(run)) {
    const format = (await loadAgent(conversation.agent, "transcripts"))?.transcripts;
    const cursors = cursorsOf(run, conversation);
    if (!format) continue;
    // A live one may not have been read yet, or may have gone on in a new file.
    if (run.state !== "ended") return true;
    if (hasGrown(format, conversation.home, cursors)) return true;
  }
  return false;
}
