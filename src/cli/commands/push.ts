import { ONLY, RECORDED, selectRun } from "../../engine/select.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { lastCheckpoint } from "../../run/checkpoints.ts";
import { isLive } from "../../run/run.ts";
import { type PushResult, pushRun } from "../../share/remote/push.ts";
import { runRef } from "../../share/remote/refs.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, REMOTE_FLAG, RUN_REFERENCE } from "../input/flags.ts";
import { withProgress } from "../progress.ts";
import { type Screen, textLine } from "../screen.ts";
import { SHARE_YES_FLAG, withConsent } from "../share-consent.ts";

export default defineCommand({
  description: "Send a Run to a Git remote, from which another clone can fetch it",
  examples: ["push add-a-csv-export", "push add-a-csv-export --remote upstream --checkpoints --yes"],
  args: {
    run: RUN_REFERENCE,
    remote: REMOTE_FLAG,
    checkpoints: { type: "boolean", description: "Also send the uncommitted work that its checkpoints hold" },
    yes: SHARE_YES_FLAG,
  },
  async run(args, context) {
    const reference = checkRunReference(args.run);
    const { json } = context;
    const repository = await context.repository();
    const id = await selectRun(repository, reference, ONLY, RECORDED);
    const { remote, checkpoints, yes } = args;
    const result = await withConsent({ yes, json }, (ask) =>
      pushRun(repository, id, {
        remote,
        checkpoints,
        ask,
        track: (doing, work) => withProgress(json, doing, work),
      }),
    );
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: id,
        remote: result.remote,
        ref: runRef(id),
        commit: result.commit,
        pushed: result.pushed,
        head: result.copy.journal.head,
        checkpoint: result.work?.commit ?? null,
        carries_redaction: result.carriesRedaction,
      }),
      prose: (screen) => describe(result, screen),
    };
  },
});

function describe(result: PushResult, screen: Screen): string {
  const { copy, work, previous, carriesRedaction } = result;
  const { run, journal } = copy;
  const [name, remote] = [`Run ${screen.id(run.id)} (${textLine(run.slug)})`, textLine(result.remote)];
  if (!result.pushed) return `${name} is up to date on ${remote}.`;
  const added = plural(journal.head.sequence - (previous?.records ?? 0), previous ? "new record" : "record");
  return [
    `Pushed ${name} to ${remote}: ${added}${work ? ", and its checkpoints" : ""}.`,
    carriesRedaction &&
      screen.notable(
        `The redaction went with it, but ${remote} and other clones may still hold the earlier version. Rotate the secret.`,
      ),
    !work && lastCheckpoint(run) && "Its checkpoints stayed here; --checkpoints sends them.",
    isLive(run) &&
      `It is still ${run.state} here. If it goes on both here and elsewhere, the two will diverge.`,
    "In another clone: slipway fetch",
  ]
    .filter(Boolean)
    .join("\n");
}
