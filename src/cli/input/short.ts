// What `done`, `ask`, `answer` and `skip` have in common.
import type { Repository } from "../../engine/repository.ts";
import { LATEST, LIVE, type RunKind, selectRun, withAction } from "../../engine/select.ts";
import type { ActionAddress } from "../../engine/steps.ts";
import { isGarbled } from "../../platform/runtime.ts";
import { readInput, STDIN } from "../../platform/stdio.ts";
import { usageError } from "../../protocol/errors.ts";
import { MAX_OUTCOME } from "../../protocol/limits.ts";
import {
  byteSize,
  decodeUtf8,
  describeEncoding,
  firstControl,
  GARBLED_ARGUMENT,
  isBlank,
  isUtf16,
  trimSpace,
} from "../../protocol/text.ts";
import type { Context } from "../command.ts";
import { checkRunReference } from "./flags.ts";

export const ACTION_FLAG = {
  type: "string",
  valueHint: "ID",
  description: "The start of the Action's ID. With it, a repeat can never reach a later Action",
} as const;

export const REMARK_FLAGS = {
  observation: {
    type: "string",
    multiple: true,
    valueHint: "TEXT",
    description: "A fact found on the way; repeatable",
  },
  "known-issue": {
    type: "string",
    multiple: true,
    valueHint: "TEXT",
    description: "A problem that remains; repeatable",
  },
} as const;

export async function openAddress(
  args: { run: string | undefined; action: string | undefined },
  context: Context,
  ...preferred: RunKind[]
): Promise<[Repository, ActionAddress]> {
  const { action } = args;
  checkRunReference(args.run);
  if (action === "") throw usageError("action_id_required", "--action is empty.");
  const repository = await context.repository();
  // The latest Run can take nothing new, but it recognises the retry of its last command, or says what it waits for.
  const kinds = [...(action === undefined ? [] : [withAction(action)]), ...preferred, LIVE, LATEST];
  return [repository, { runId: await selectRun(repository, args.run, ...kinds), action }];
}

/** The texts of one report. One of them may be `-`, for standard input. */
export class ReportTexts {
  #room = MAX_OUTCOME;
  #hasReadStdin = false;

  one(name: string, given: string): string {
    const refuse = (problem: string) => usageError("invalid_outcome", `${name} ${problem}.`);
    if (isGarbled(given)) throw refuse(GARBLED_ARGUMENT);
    const text = given === "-" ? this.#stdin(refuse) : given;
    this.#room -= text === undefined ? Number.POSITIVE_INFINITY : byteSize(text);
    if (text === undefined || this.#room < 0)
      throw refuse(`takes the report over its limit of ${MAX_OUTCOME} bytes`);
    if (isBlank(text)) throw refuse("is blank");
    const control = firstControl(text);
    if (control) throw refuse(`holds the control character ${control}`);
    return trimSpace(text);
  }

  all(name: string, given: string[]): string[] {
    return given.map((each) => this.one(name, each));
  }

  remarks(args: Record<keyof typeof REMARK_FLAGS, string[]>) {
    return {
      observations: this.all("--observation", args.observation),
      knownIssues: this.all("--known-issue", args["known-issue"]),
    };
  }

  #stdin(refuse: (problem: string) => ReturnType<typeof usageError>): string | undefined {
    if (this.#hasReadStdin) throw refuse("is -, but only one text can come from standard input");
    this.#hasReadStdin = true;
    const bytes = readInput(STDIN, this.#room, refuse);
    const text = bytes && decodeUtf8(bytes);
    if (bytes && (text === undefined || isUtf16(bytes))) throw refuse(describeEncoding(bytes));
    return text;
  }
}
