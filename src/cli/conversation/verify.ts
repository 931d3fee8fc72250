// `verify CONVERSATION`.
import type { Repository } from "../../engine/repository.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { type SnapshotProblem, verifyConversation } from "../../query/verify-conversation.ts";
import { joinFirst } from "../../recovery/journal-redaction.ts";
import { documentField } from "../../reports/document.ts";
import { integritySection } from "../../reports/sections/record.ts";
import type { Context, Reply } from "../command.ts";
import { printSections } from "../prose/document.ts";
import { rootFlag, shellCommand } from "../prose/next.ts";

const ofFiles = (problems: SnapshotProblem[], remark = ""): string | false =>
  problems.length > 0 &&
  `${problems.length}, of ${joinFirst([...new Set(problems.map(({ path }) => path))], ", ")}${remark}`;

export async function verifyConversationReply(
  repository: Repository,
  id: string,
  context: Context,
): Promise<Reply> {
  const { verified, integrity, skippedEvents, snapshots } = await verifyConversation(repository, id);
  return {
    json: () => ({
      contract_version: CONTRACT_VERSION,
      conversation_id: id,
      verified,
      integrity,
      skipped_events: skippedEvents,
      snapshots,
    }),
    prose(screen) {
      const journal = integritySection(integrity);
      const skipped = `${plural(skippedEvents, "event")} from a newer slipway, verified but not read`;
      for (const block of journal.blocks)
        if (block.kind === "fields")
          block.fields.push(...documentField("Skipped", skippedEvents > 0 && skipped));
      const fields = [
        ...documentField("Intact", String(snapshots.intact)),
        ...documentField("Damaged", ofFiles(snapshots.damaged)),
        ...documentField("Redacted", ofFiles(snapshots.redacted)),
        ...documentField("Missing", ofFiles(snapshots.missing, " (expired, deleted or never stored)")),
      ];
      const verdict = verified ? screen.good("verifies") : screen.bad("does not verify");
      const repair = shellCommand(["slipway", "repair", id, ...rootFlag(context)]);
      return [
        printSections([journal, { title: "Snapshots", blocks: [{ kind: "fields", fields }] }], screen),
        "",
        `Conversation ${id} ${verdict}.`,
        ...(verified || integrity.status === "newer" ? [] : [`Next: ${repair}`]),
      ].join("\n");
    },
    exitCode: verified ? 0 : 3,
  };
}
