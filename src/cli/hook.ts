// `slipway hook AGENT`, which agents call. Whatever happens, it exits 0 and prints only what it means the agent to read.
import { receiveHook } from "../capture/hook/receive.ts";
import { drainInput, STDOUT, writeAll } from "../platform/stdio.ts";

const MAX_PAYLOAD = 64 * 1024 * 1024;
const INPUT_WAIT_MS = 5000;

export async function runHook([agent = "", ...args]: string[]): Promise<void> {
  try {
    const input = await drainInput(MAX_PAYLOAD, INPUT_WAIT_MS);
    const answer = await receiveHook(agent, args, input);
    if (answer) writeAll(STDOUT, `${answer}\n`);
  } finally {
    // This also abandons whatever has missed its deadline.
    process.exit(0);
  }
}
