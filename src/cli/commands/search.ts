import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { searchHistory } from "../../query/search.ts";
import { defineCommand } from "../command.ts";
import { FILTER_FLAGS, PATH_FILTER, readFilter } from "../input/history-filter.ts";
import { withProgress } from "../progress.ts";

export default defineCommand({
  description: "Find words in prompts, replies, commands, paths and Runs",
  examples: ["search csv export", "search timeout --since 4w --path src/net", "search -- --force"],
  args: {
    words: {
      type: "positional",
      required: false,
      multiple: true,
      description: "Plain text: a hit has every word, in any order or case",
    },
    path: { type: "string", valueHint: "PATH", ...PATH_FILTER },
    ...FILTER_FLAGS,
  },
  async run(args, context) {
    const request = { ...(await readFilter(args, context)), query: args.words.join(" ") };
    const repository = await context.repository();
    const page = await withProgress(context.json, "Reading the record", (progress) =>
      searchHistory({ ...repository, progress }, request),
    );
    const { hits, hasMore, unavailable } = page;
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, hits, has_more: hasMore, unavailable }),
      prose: async (screen) => (await import("../prose/history.ts")).describeHits(page, screen),
    };
  },
});
