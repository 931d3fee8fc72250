// `repair CONVERSATION`.
import type { Repository } from "../../engine/repository.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { repairConversation } from "../../recovery/conversation-repair.ts";
import { joinFirst } from "../../recovery/journal-redaction.ts";
import type { RepairOptions } from "../../recovery/journal-repair.ts";
import type { Context, Reply } from "../command.ts";
import { journalRepairFields, repairJson } from "../journal-repair.ts";
import { fieldLines } from "../prose/fields.ts";
import { rootFlag, shellCommand } from "../prose/next.ts";

export async function repairConversationReply(
  repository: Repository,
  id: string,
  options: RepairOptions,
  context: Context,
): Promise<Reply> {
  const { apply } = options;
  const { repair, copies, damagedSnapshots } = await repairConversation(repository, id, options);
  return {
    json: () => ({
      contract_version: CONTRACT_VERSION,
      conversation_id: id,
      ...repairJson(repair, copies, apply),
      damaged_snapshots: damagedSnapshots,
    }),
    prose(screen) {
      if (!repair && damagedSnapshots.length === 0) return `Conversation ${id} is intact.`;
      const paths = joinFirst(
        damagedSnapshots.map(({ path }) => path),
        "\n",
      );
      const fields = fieldLines(screen, [
        ...(repair ? journalRepairFields(repair, { apply, copies }) : []),
        ["Snapshot", paths && `Damaged, and ${apply ? "deleted" : "to be deleted"}:\n${paths}`],
      ]);
      if (apply) return [`Repaired conversation ${id}.`, ...fields].join("\n");
      const flags = [...copies.flatMap((path) => ["--from", path]), ...rootFlag(context)];
      return [
        `Conversation ${id} is ${screen.bad("damaged")}.\nNothing was changed.`,
        ...fields,
        `Next: ${shellCommand(["slipway", "repair", id, ...flags, "--yes"])}`,
      ].join("\n");
    },
  };
}
