// `redact CONVERSATION` and `redact --all`.
import { unimportedHolding } from "../../capture/import/search.ts";
import type { Repository } from "../../engine/repository.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { type JournalRemovals, joinFirst } from "../../recovery/journal-redaction.ts";
import { redactStore, type StoreRedaction, type StoreRedactionRequest } from "../../recovery/redact-store.ts";
import type { Reply } from "../command.ts";
import { REDACTION_WARNINGS, reachLines, textsJson } from "../journal-redaction.ts";
import { fieldLines } from "../prose/fields.ts";
import type { Screen } from "../screen.ts";

export async function redactStoreReply(
  repository: Repository,
  request: Omit<StoreRedactionRequest, "unimported">,
): Promise<Reply> {
  const { conversationId, secret, dryRun } = request;
  const unimported = await unimportedHolding(repository.workspace, process.env, secret, conversationId);
  const redaction = await redactStore(repository, { ...request, unimported });
  const { runs, conversations, snapshots, workingFiles, failures, outOfReach } = redaction;
  const found = [runs, conversations, snapshots, workingFiles, failures].some(({ length }) => length > 0);
  const removalsJson = ({ texts, files }: JournalRemovals) => ({
    texts: textsJson(texts),
    deleted_files: files,
  });
  return {
    json: () => ({
      contract_version: CONTRACT_VERSION,
      conversation_id: conversationId ?? null,
      dry_run: dryRun,
      found,
      runs: runs.map((each) => ({
        id: each.id,
        state: each.run.state,
        ...removalsJson(each),
        materials: each.materials,
      })),
      conversations: conversations.map((each) => ({ id: each.id, ...removalsJson(each) })),
      snapshots,
      deleted_files: workingFiles,
      withheld_from_import: unimported,
      failures,
      out_of_reach: outOfReach,
      warnings: REDACTION_WARNINGS,
    }),
    prose(screen) {
      const where = conversationId === undefined ? "the store" : `conversation ${conversationId}`;
      let headline = dryRun
        ? `Would remove the secret from ${where}. Nothing was changed.`
        : `Removed the secret from ${where}.`;
      if (!found) headline = `Nothing in ${where} holds the secret, exactly as it was given.`;
      if (failures.length > 0)
        headline = screen.bad(
          `The secret may remain in ${plural(failures.length, "journal")}. See to that, and redact again.`,
        );
      return [
        headline,
        ...removalLines(redaction, unimported, screen),
        ...reachLines(outOfReach, screen),
      ].join("\n");
    },
    exitCode: failures.length > 0 ? 3 : 0,
  };
}

function removalLines(
  { runs, conversations, snapshots, workingFiles, failures }: StoreRedaction,
  unimported: string[],
  screen: Screen,
): string[] {
  const counts = ({ texts, files }: JournalRemovals) =>
    plural(texts.length, "text") + (files.length > 0 ? `, ${plural(files.length, "file")}` : "");
  const journals = [
    ...conversations.map((each) => `${each.id}: ${counts(each)}`),
    ...runs.map((each) => {
      const chapters = each.materials.length > 0 ? `, ${plural(each.materials.length, "chapter")}` : "";
      return `Run ${each.run.slug}: ${counts(each)}${chapters}${each.wasStopped ? "; stopped, since its destructive scope held it" : ""}`;
    }),
  ];
  const paths = [...new Set(snapshots.flatMap((snapshot) => snapshot.paths))];
  const banned = `${plural(snapshots.length, "snapshot")}, deleted whole and never stored again`;
  return fieldLines(screen, [
    ["Failed", failures.map(({ detail }) => detail).join("\n")],
    ["Journals", joinFirst(journals, "\n")],
    ["Banned", snapshots.length > 0 ? joinFirst([banned, ...paths], "\n") : null],
    ["Files", joinFirst(workingFiles, "\n")],
    [
      "Import",
      unimported.length > 0
        ? `Leaves out the texts so far of ${plural(unimported.length, "transcript")} with the secret.`
        : null,
    ],
  ]);
}
