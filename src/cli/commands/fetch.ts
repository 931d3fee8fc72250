import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { fetchRuns } from "../../share/remote/fetch.ts";
import { chooseRemote } from "../../share/remote/refs.ts";
import { defineCommand } from "../command.ts";
import { REMOTE_FLAG } from "../input/flags.ts";
import { describeFetch } from "../prose/fetch.ts";
import { withProgress } from "../transfer-progress.ts";

export default defineCommand({
  description: "Verify and store the Runs that were pushed to a Git remote",
  examples: ["fetch", "fetch --remote upstream"],
  args: { remote: REMOTE_FLAG },
  async run(args, context) {
    const repository = await context.repository();
    const remote = await chooseRemote(repository.workspace.worktree_root, args.remote);
    const report = await withProgress(context.json, `Fetching from ${remote}`, (progress) =>
      fetchRuns(repository, remote, progress),
    );
    const { runs, refused } = report;
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, remote, runs, refused }),
      prose: (screen) => describeFetch(remote, report, screen, context),
      exitCode: refused.length > 0 || runs.some(({ result }) => result === "diverged") ? 3 : 0,
    };
  },
});
