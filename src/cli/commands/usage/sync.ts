import { syncUsage } from "../../../engine/usage/sync.ts";
import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { plural } from "../../../protocol/text.ts";
import { addTokens, NO_TOKENS, tokenTotal } from "../../../protocol/tokens.ts";
import { totalsOf } from "../../../reports/usage/cost.ts";
import { ledgerOf } from "../../../reports/usage/ledger.ts";
import { gapWords, thousands } from "../../../reports/words.ts";
import { defineCommand } from "../../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { textLine } from "../../screen.ts";

export default defineCommand({
  description: "Record the replies since a Run's last step; by default, of the latest Run that tracks usage",
  examples: ["usage sync", "usage sync add-a-csv-export"],
  args: { run: RUN_REFERENCE },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const { run, added } = await syncUsage(await context.repository(), reference, process.env);
    const tokens = added.reduce((sum, entry) => addTokens(sum, entry.tokens), NO_TOKENS);
    const { gaps, unreadableLines } = ledgerOf(run);
    return {
      committedTo: run.id,
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: run.id,
        added: totalsOf(tokens),
        unreadable_lines: unreadableLines,
        gaps,
      }),
      prose(screen) {
        const total = tokenTotal(tokens);
        const news = total === 0 ? "No new usage was found" : `Recorded ${thousands(total)} more tokens`;
        const damage =
          unreadableLines > 0 ? [`${plural(unreadableLines, "transcript line")} could not be read.`] : [];
        return [`${news} for ${run.slug} (${screen.id(run.id)}).`, ...damage, ...gaps.map(gapWords)]
          .map(textLine)
          .join("\n");
      },
    };
  },
});
