import { isUtf8 } from "node:buffer";
import { openSession, sendMessage } from "../../../drive/session/control.ts";
import { readInput, STDIN } from "../../../platform/stdio.ts";
import { usageError } from "../../../protocol/errors.ts";
import { CONTRACT_VERSION } from "../../../protocol/fields.ts";
import { MAX_ANSWER } from "../../../protocol/limits.ts";
import {
  describeEncoding,
  firstControl,
  isBlank,
  normaliseLineEnds,
  trimSpace,
} from "../../../protocol/text.ts";
import { defineCommand } from "../../command.ts";
import { sessionRepository } from "../../session.ts";

export default defineCommand({
  description: "Type a message to a session's agent",
  examples: ['session send "Use semicolons"', "session send add-a-csv-export -"],
  args: {
    run: {
      type: "positional",
      required: false,
      description: "A Run's ID, the start of one, or its slug",
      completes: "run",
    },
    text: { type: "positional", required: false, description: "The message, or - for standard input" },
  },
  async run(args, context) {
    const [reference, given] = args.text === undefined ? [undefined, args.run] : [args.run, args.text];
    const text = readMessage(given);
    const session = await openSession(await sessionRepository(reference, context), reference);
    await sendMessage(session, text);
    const { run, generation } = session;
    return {
      json: () => ({
        contract_version: CONTRACT_VERSION,
        run_id: run.id,
        generation_id: generation.generation_id,
      }),
      prose: () => `Sent to ${generation.agent}.`,
    };
  },
});

function readMessage(given = ""): string {
  const refuse = (problem: string) => usageError("invalid_usage", `The message ${problem}.`);
  const bytes = given === "-" ? readInput(STDIN, MAX_ANSWER, refuse) : Buffer.from(given);
  if (!bytes || bytes.length > MAX_ANSWER) throw refuse(`is over the limit of ${MAX_ANSWER} bytes`);
  if (!isUtf8(bytes)) throw refuse(describeEncoding(bytes));
  const text = new TextDecoder().decode(bytes);
  if (isBlank(text)) throw refuse("is missing or blank");
  // An escape could end the paste, and make keys of what follows.
  const control = firstControl(text);
  if (control) throw refuse(`holds the control character ${control}`);
  return trimSpace(normaliseLineEnds(text));
}
