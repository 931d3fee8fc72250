import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { usageOfAll, usageOfOne } from "../../../query/usage.ts";
import { GROUPINGS } from "../../../reports/usage/groups.ts";
import { defineCommand } from "../../command.ts";
import { checkRunReference, RUN_REFERENCE } from "../../input/flags.ts";
import { PRICES_FLAG, readUserPrices } from "../../input/prices.ts";
import { runSource, SPECRUNNER_FLAG } from "../../input/specrunner.ts";
import { readTimezone, TIMEZONE_FLAG } from "../../input/timezone.ts";
import { describeAllUsage, describeConversationUsage, describeRunUsage } from "../../prose/usage.ts";

export default defineCommand({
  description: "Show the tokens and the estimated cost of a Run, a conversation or a turn, or of all",
  examples: ["usage", "usage --by day", "usage add-a-csv-export --prices prices.json"],
  args: {
    run: { ...RUN_REFERENCE, description: "A Run, conversation or turn: its ID, the start of it, or a slug" },
    by: {
      type: "enum",
      options: [...GROUPINGS],
      description:
        "What to total by; without it, everything goes by model, a Run by entry and a conversation by turn",
    },
    timezone: TIMEZONE_FLAG,
    prices: PRICES_FLAG,
    specrunner: SPECRUNNER_FLAG,
  },
  async run({ run: reference, by, timezone, prices, specrunner }, context) {
    const view = { by: by ?? "model", timezone: readTimezone(timezone, context.json) };
    const userPrices = readUserPrices(prices);
    if (specrunner === undefined) checkRunReference(reference);
    const source = await runSource(specrunner, context);
    if (reference === undefined) {
      const usage = await usageOfAll(source, view, userPrices);
      return {
        json: () => ({ contract_version: CONTRACT_VERSION, ...usage }),
        prose: (screen) => describeAllUsage(usage, screen),
      };
    }
    const usage = await usageOfOne(source, reference, view, userPrices);
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, ...usage }),
      prose: (screen) =>
        "run_id" in usage
          ? describeRunUsage(usage, by !== undefined, screen)
          : describeConversationUsage(usage, by !== undefined, screen),
    };
  },
});
