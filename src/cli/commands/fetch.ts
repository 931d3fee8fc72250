import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { type FetchedRun, type FetchReport, fetchRuns } from "../../share/remote/fetch.ts";
import { chooseRemote } from "../../share/remote/refs.ts";
import { type Context, defineCommand } from "../command.ts";
import { REMOTE_FLAG } from "../input/flags.ts";
import { withProgress } from "../progress.ts";
import { rootFlag, shellCommand } from "../prose/next.ts";
import { table } from "../prose/table.ts";
import { type Screen, textLine } from "../screen.ts";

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

function describeFetch(
  remote: string,
  { runs, refused }: FetchReport,
  screen: Screen,
  context: Context,
): string {
  const from = textLine(remote);
  if (runs.length + refused.length === 0) return `${from} has no Runs. slipway push sends one there.`;
  const command = (...words: string[]) => shellCommand(["slipway", ...words, ...rootFlag(context)]);
  const counts = [...Map.groupBy(runs, ({ result }) => result)].map(
    ([result, { length }]) => `${length} ${result === "ahead" ? "further on here" : result}`,
  );
  const summary = [...counts, ...(refused.length > 0 ? [`${refused.length} refused`] : [])].join(", ");
  const changed = runs.filter(({ result }) => result === "new" || result === "updated");
  const rows = changed.map(({ id, result, state, slug }) => [screen.id(id), result, state, textLine(slug)]);
  const [open, another] = changed.filter(({ state }) => state !== "ended");

  const divergence = ({ id, slug, records: { common, local, remote: theirs }, ref }: FetchedRun) =>
    [
      `Run ${screen.id(id)} (${textLine(slug)}) has ${screen.bad("diverged")}: after record ${common}, it has ${local - common} more here and ${theirs - common} on ${from}.`,
      `Both are kept, theirs at ${textLine(ref)}.`,
      `To go on from yours:  ${command("fork", screen.id(id))}`,
      `To go on from theirs: ${command("fork", screen.id(id), "--remote", remote)}`,
    ].join("\n");

  return [
    `${from} has ${plural(runs.length + refused.length, "Run")}: ${summary}.`,
    ...(rows.length > 0 ? [table(screen, ["RUN", "FETCHED", "STATE", "SLUG"], rows)] : []),
    ...runs
      .filter(({ redacted }) => redacted)
      .map(({ id }) => `A redaction that was made elsewhere now holds for Run ${screen.id(id)} here too.`),
    ...runs.filter(({ result }) => result === "diverged").map(divergence),
    ...refused.map(
      ({ id, code, detail }) => `${screen.bad("Refused")} ${textLine(`${id}: ${detail} (${code})`)}`,
    ),
    ...(open
      ? [
          `To continue ${another ? "one" : "it"} here: ${command("relocate", another ? "RUN" : screen.id(open.id), "--take-over")}`,
        ]
      : []),
  ].join("\n\n");
}
