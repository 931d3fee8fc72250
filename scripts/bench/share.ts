import { whyOver } from "./blame.ts";
import { execute, type Suite } from "./lab.ts";

export default {
  "share --dry-run for 50 commits and 200 files"(lab) {
    const why = whyOver(lab, 50);
    const work = lab.slipway(why.cwd, ["share", "base", "--dry-run", "--out", "../evidence.json", "--json"]);
    const { turns } = JSON.parse(execute(work)).statement.predicate;
    if (turns.length !== 50) throw new Error(`${turns.length} turns were found, of 50`);
    return { work, limit: { times: 2, of: { name: "why", work: why } } };
  },
} satisfies Suite;
