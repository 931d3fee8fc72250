// Catching the signals that would end slipway, and sending signals to other processes.
import { hasCode } from "./system-error.ts";

export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** While `work` runs, a signal to end this process aborts the `AbortSignal` that `work` is given instead. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  for (const name of ENDING_SIGNALS) process.on(name, abort);
  try {
    return await work(controller.signal);
  } finally {
    for (const name of ENDING_SIGNALS) process.off(name, abort);
  }
}

/** Whether there was a process, or with a negative ID a group, that this user could signal. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    // macOS says EPERM of a group that holds only zombies.
    if (hasCode(error, "ESRCH", "EPERM")) return false;
    throw error;
  }
}

/** True also if the system has since given this ID to another program. */
export const isRunning = (pid: number): boolean => send(pid, 0);

export const signalGroup = (leader: number, signal: NodeJS.Signals): boolean => send(-leader, signal);
