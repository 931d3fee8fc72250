import { selectRun } from "../../engine/select.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { runLocator } from "../../recovery/location.ts";
import { otherRunsHolding, redactRun } from "../../recovery/redact.ts";
import { defineCommand } from "../command.ts";
import { namedRun, RUN_REFERENCE } from "../input/flags.ts";
import { readSecret } from "../input/secret.ts";
import { describeRedaction, isFound, outOfReach, WARNINGS } from "../prose/redaction.ts";

export default defineCommand({
  description: "Remove a secret from a Run, which still verifies and goes on",
  examples: [
    "redact add-a-csv-export --secret-file leaked.txt --dry-run",
    "redact add-a-csv-export --secret-stdin",
  ],
  args: {
    run: {
      ...RUN_REFERENCE,
      ifFollowed:
        "A secret is never taken as an argument, which others can see. Use --secret-stdin or --secret-file.",
    },
    "secret-file": {
      type: "string",
      valueHint: "FILE",
      description: "Read the secret from a file; each line is looked for alone",
      completes: "path",
    },
    "secret-stdin": {
      type: "boolean",
      description: "Read the secret from standard input, as without a file",
    },
    "dry-run": { type: "boolean", description: "Say what would be removed, and change nothing" },
  },
  async run(args, context) {
    const reference = namedRun(args.run, "redact");
    const secret = readSecret(args["secret-file"], args["secret-stdin"]);
    const dryRun = args["dry-run"];

    const repository = await context.repository();
    const id = await selectRun(repository, reference);
    const redaction = await redactRun(repository, id, secret, dryRun);
    const unreached = outOfReach(redaction, await otherRunsHolding(repository, id, secret));
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: id,
        dry_run: dryRun,
        found: isFound(redaction),
        state: redaction.run.state,
        texts: redaction.texts.map(({ address, isDerived }) => ({ ...address, derived: isDerived })),
        materials: redaction.materials,
        deleted_files: redaction.files,
        out_of_reach: unreached,
        warnings: WARNINGS,
      }),
      async prose(screen) {
        const place = await runLocator(repository)(redaction.run);
        return describeRedaction(redaction, unreached, dryRun, screen, context, place);
      },
      committedTo: dryRun ? undefined : id,
    };
  },
});
