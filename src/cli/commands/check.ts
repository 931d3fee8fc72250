import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type CheckResult, runCheck } from "../../engine/checks.ts";
import { readLocalRun } from "../../engine/load.ts";
import { mutate } from "../../engine/mutate.ts";
import type { Repository } from "../../engine/repository.ts";
import { LIVE, RESUMABLE, selectRun } from "../../engine/select.ts";
import { fromRoot } from "../../platform/files.ts";
import { OutputQueue } from "../../platform/output-queue.ts";
import { STDERR, STDOUT } from "../../platform/stdio.ts";
import { exitCodeOfSignal } from "../../platform/supervise.ts";
import { usageError } from "../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../protocol/fields.ts";
import { MAX_CHECK_TIMEOUT_SEC } from "../../protocol/limits.ts";
import { durationWords, shortHash } from "../../reports/words.ts";
import { type Check, decideDrop, pinnedChecks } from "../../run/decide/check.ts";
import type { CheckRan } from "../../run/events.ts";
import { judgeRun, succeeded } from "../../run/unresolved.ts";
import { ALLOW_CHECKS_FLAG, obtainConsent } from "../check-consent.ts";
import { defineCommand, type Reply } from "../command.ts";
import { checkNameFlag, checkRunReference, RUN_FLAG } from "../input/flags.ts";
import { directoryOf } from "../input/paths.ts";
import { messages, waitingRepository } from "../messages.ts";
import { shellCommand } from "../prose/next.ts";
import { textLine } from "../screen.ts";

/** As `timeout` has it. */
const TIMED_OUT = 124;
/** How long output that is left after a timeout or a signal waits for a reader that takes none. */
const READER_WAIT_MS = 1000;

export default defineCommand({
  description: "Run a command, and record how it ended and on which tree",
  examples: [
    "check -- npm test",
    "check --name lint --timeout 120 -- npm run lint",
    "check --name test",
    "check --allow-checks",
    "check --drop tset",
  ],
  args: {
    command: {
      type: "positional",
      required: false,
      multiple: true,
      afterDashes: true,
      description: "Run without a shell. Without one: the named check that the Run pinned, or all of them",
    },
    name: {
      type: "string",
      valueHint: "NAME",
      description: "The check's name; otherwise it goes by its command",
    },
    timeout: {
      type: "string",
      valueHint: "SECONDS",
      description: `End it after this long, and exit ${TIMED_OUT}`,
    },
    "allow-checks": ALLOW_CHECKS_FLAG,
    drop: {
      type: "string",
      valueHint: "NAME",
      description: "Run nothing, and withdraw this check, which must not be required. Reports still list it",
    },
    run: RUN_FLAG,
  },
  async run(args, context) {
    const name = args.name === undefined ? undefined : checkNameFlag("--name", args.name);
    const timeoutSec = timeoutFlag(args.timeout);
    if (args.command[0] === "") throw usageError("invalid_usage", "The command's first word is empty.");
    const wouldRun =
      args.command.length > 0 || name !== undefined || timeoutSec !== null || args["allow-checks"];
    if (args.drop !== undefined && (wouldRun || args.drop === ""))
      throw usageError(
        "invalid_usage",
        "--drop takes one check's name as reports show it, in quotes if it has spaces, and runs nothing.",
      );
    const reference = checkRunReference(args.run);
    const repository = await waitingRepository(context);
    const id = await selectRun(repository, reference, LIVE, RESUMABLE);
    if (args.drop !== undefined) return drop(repository, id, args.drop);
    const run = await readLocalRun(repository, id);

    let checks: Check[];
    if (args.command.length > 0) {
      refuseShellText(args.command, directoryOf(context));
      const directory = fromRoot(repository.workspace.worktree_root, directoryOf(context));
      checks = [{ name: name ?? null, argv: args.command, directory, timeoutSec }];
    } else {
      checks = pinnedChecks(run, name === undefined ? undefined : [name]);
      await obtainConsent(repository, run, checks, {
        allowed: args["allow-checks"],
        name,
        quiet: context.json,
      });
    }

    const results: CheckResult[] = [];
    const output = new OutputQueue();
    for (const check of checks) {
      const result = await runCheck(
        repository,
        results.at(-1)?.run ?? run,
        { ...check, timeoutSec: timeoutSec ?? check.timeoutSec },
        {
          stdin: "inherit",
          onOutput: (chunk, stream) =>
            output.write(stream === "stdout" && !context.json ? STDOUT : STDERR, chunk),
        },
      );
      results.push(result);
      await output.flush(READER_WAIT_MS);
      if (!context.json) announce(result);
      if (result.event.cut_short === "interrupt") break;
    }
    const failed = results.find(({ event }) => !succeeded(event));
    const exitCode = failed ? exitCodeOf(failed.event) : 0;
    return {
      json: () => ({ contract_version: CONTRACT_VERSION, run_id: run.id, checks: results.map(resultJson) }),
      prose: () => "",
      committedTo: run.id,
      exitCode,
      async delivered() {
        // A write that nobody reads would keep this process alive.
        if (!output.isEmpty) process.exit(exitCode);
      },
    };
  },
});

async function drop(repository: Repository, id: string, label: string): Promise<Reply> {
  await mutate(repository, id, (run) => ({ events: decideDrop(run, label) }));
  return {
    json: () => ({ contract_version: CONTRACT_VERSION, run_id: id, dropped: label }),
    prose: () =>
      `Check ${textLine(label)} is dropped. Reports still list it, and it counts again if it is run again.`,
    committedTo: id,
  };
}

/** It would be recorded as a check that was not found, and that no later run could make pass. */
function refuseShellText([program = ""]: string[], directory: string): void {
  if (!/\s|^\w+=/.test(program) || existsSync(resolve(directory, program))) return;
  throw usageError(
    "invalid_usage",
    `There is no program ${JSON.stringify(program)}, and check uses no shell. Give each word apart, with env before a variable, or use: slipway check -- sh -c 'COMMAND'`,
  );
}

function timeoutFlag(text: string | undefined): number | null {
  if (text === undefined) return null;
  const seconds = /^\d+(\.\d+)?$/.test(text) ? Number(text) : 0;
  if (seconds > 0 && seconds <= MAX_CHECK_TIMEOUT_SEC) return seconds;
  throw usageError(
    "invalid_usage",
    `--timeout takes a number of seconds, above 0 and up to ${MAX_CHECK_TIMEOUT_SEC}.`,
  );
}

function exitCodeOf({ cut_short, exit_code, signal }: CheckRan): number {
  if (cut_short === "timeout") return TIMED_OUT;
  // One that was interrupted has not passed, even if it left politely.
  return exit_code || exitCodeOfSignal(signal ?? "SIGINT");
}

function resultJson({ event, warnings }: CheckResult) {
  const { type, series, ...seen } = event;
  return { ...seen, ...judgeRun(event, event.tree_after), warnings };
}

/** On stderr, so that stdout is the command's own. */
function announce({ event, warnings }: CheckResult): void {
  const { name, argv, duration_ms, tree_after: tree } = event;
  const { status, reason } = judgeRun(event, tree);
  const facts = [durationWords(duration_ms), ...(tree ? [`tree ${shortHash(tree.id)}`] : [])].join(", ");
  for (const warning of warnings) messages.warn(warning);
  messages.log(`Check ${name ?? shellCommand(argv)}: ${status}. It ${reason} (${facts}).`);
}
