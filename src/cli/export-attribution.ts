// The reply of `why --export`.
import type { Repository } from "../engine/repository.ts";
import { CONTRACT_VERSION } from "../protocol/fields.ts";
import { plural } from "../protocol/text.ts";
import { agentTraceRecords, writeGitAiNotes } from "../share/export-attribution.ts";
import type { Reply } from "./command.ts";
import { VERSION } from "./help.ts";

/** JSON leaves these as they are, though a terminal would obey them. */
const escaped = (json: string): string =>
  json.replace(
    /[\x7f-\x9f\p{Bidi_Control}]/gu,
    (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

export async function exportReply(repository: Repository, target: string, format: string): Promise<Reply> {
  if (format === "agent-trace") {
    const records = await agentTraceRecords(repository, target, VERSION);
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, records }),
      prose: () => Buffer.from(records.map((record) => `${escaped(JSON.stringify(record))}\n`).join("")),
    };
  }
  const { ref, written, kept } = await writeGitAiNotes(repository, target);
  const lines = [
    `Wrote ${plural(written.length, "note")} under ${ref}. Nothing was pushed.`,
    kept.length > 0 && `Kept ${plural(kept.length, "note")} that the commits had already.`,
  ];
  return {
    json: () => ({ contract_version: CONTRACT_VERSION, ref, written, kept }),
    prose: () => lines.filter(Boolean).join("\n"),
  };
}
