import { chapterProblems } from "../../engine/chapters.ts";
import { DAMAGED, selectRun } from "../../engine/select.ts";
import { readInput } from "../../platform/read-input.ts";
import { refusalsOf } from "../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { runLocator } from "../../recovery/location.ts";
import { repairRun } from "../../recovery/repair.ts";
import { spareJournals } from "../../share/spare-journals.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../input/flags.ts";
import { describeRepair } from "../prose/repair.ts";

const MAX_COPY = 256 * 1024 * 1024;

export default defineCommand({
  description: "Say what is damaged in a Run's journal, and keep all of it that verifies",
  examples: ["repair add-a-csv-export", "repair add-a-csv-export --from backup/journal.jsonl --yes"],
  args: {
    run: RUN_REFERENCE,
    from: {
      type: "string",
      multiple: true,
      valueHint: "FILE",
      description: "Another copy of the journal, to restore lost records from; repeatable",
      completes: "path",
    },
    yes: { type: "boolean", description: "Make the repair" },
    "dry-run": { type: "boolean", description: "Change nothing, even with --yes" },
  },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const given = args.from.map((name) => ({ name, bytes: readCopy(name) }));
    const apply = args.yes && !args["dry-run"];

    const repository = await context.repository();
    const id = await selectRun(repository, reference, DAMAGED);
    const offered = [...given, ...(await spareJournals(repository, id))];
    const copies = offered.map(({ name }) => name);
    const { run, repair } = await repairRun(repository, id, {
      apply,
      copies: offered.map(({ bytes }) => bytes),
    });
    const chapters = chapterProblems(repository, run);
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: id,
        repaired: apply && repair !== undefined,
        damage: repair ? { line: repair.damage.line, message: repair.damage.message } : null,
        kept_records: repair?.kept ?? null,
        lost_records: repair?.lost ?? 0,
        restored_records: repair?.restored ?? 0,
        lost_texts: repair?.lostTexts ?? [],
        copies,
        unused_copies: repair?.divergent.map((index) => copies[index]) ?? [],
        needs_take_over: repair?.needsTakeOver ?? false,
        original: repair?.original ?? null,
        chapter_problems: chapters,
        state: run.state,
      }),
      async prose(screen) {
        const place = await runLocator(repository)(run);
        return describeRepair(
          { run, repair, chapters, apply, place, from: args.from, copies },
          screen,
          context,
        );
      },
      committedTo: apply && repair ? id : undefined,
    };
  },
});

function readCopy(path: string): Buffer {
  const refuse = (problem: string) =>
    refusalsOf<"copy_unavailable">().usageError("copy_unavailable", `The ${problem}.`);
  const bytes = readInput(path, MAX_COPY, refuse);
  if (!bytes) throw refuse(`file ${path} is over the limit of ${MAX_COPY} bytes`);
  return bytes;
}
