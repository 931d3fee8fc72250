import { ONLY, RECORDED, selectRun } from "../../engine/select.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { plural } from "../../protocol/text.ts";
import { lastCheckpoint } from "../../run/checkpoints.ts";
import { isLive } from "../../run/run.ts";
import { isUpToDate, type PushPlan, planPush, push } from "../../share/remote/push.ts";
import { chooseRemote, runRef } from "../../share/remote/refs.ts";
import { defineCommand } from "../command.ts";
import { checkRunReference, REMOTE_FLAG, RUN_REFERENCE } from "../input/flags.ts";
import { type Screen, textLine } from "../screen.ts";
import { SHARE_YES_FLAG, shareWithConsent } from "../share-consent.ts";
import { withProgress } from "../transfer-progress.ts";

const CHECKPOINT_WARNINGS = [
  "Checkpoints hold files as they are on disk. One that git-crypt or another filter would encrypt is sent in clear.",
  "The commits that they were made on are sent too, even if no branch with them was pushed. Those are not searched.",
];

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
    const remote = await chooseRemote(repository.workspace.worktree_root, args.remote);
    const plan = await withProgress(json, `Reading ${remote}`, () =>
      planPush(repository, id, { remote, checkpoints: args.checkpoints }),
    );
    let commit = plan.previous?.commit;
    if (!isUpToDate(plan)) {
      const fate = `pushed to ${remote}, where anyone who can read the repository can read it`;
      const warnings = plan.work ? CHECKPOINT_WARNINGS : [];
      const send = () => withProgress(json, `Pushing to ${remote}`, () => push(repository, plan));
      const sharing = { runId: id, fate, parts: plan.parts, warnings };
      commit = await shareWithConsent(sharing, { yes: args.yes, json }, send);
    }
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: id,
        remote,
        ref: runRef(id),
        commit,
        pushed: !isUpToDate(plan),
        head: plan.copy.journal.head,
        checkpoint: plan.work?.commit ?? null,
        carries_redaction: plan.carriesRedaction,
      }),
      prose: (screen) => describe(plan, screen),
    };
  },
});

function describe(plan: PushPlan, screen: Screen): string {
  const { copy, work, previous, carriesRedaction } = plan;
  const { run, journal } = copy;
  const [name, remote] = [`Run ${screen.id(run.id)} (${textLine(run.slug)})`, textLine(plan.remote)];
  if (isUpToDate(plan)) return `${name} is up to date on ${remote}.`;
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
