// A line on stderr for each few seconds of slow work. Quick work prints nothing.
import { messages } from "./messages.ts";
import { textLine } from "./screen.ts";

const FIRST_MS = 1000;
const EVERY_MS = 3000;

/** `work` is given a function with which to say what it is doing. With `isQuiet` nothing is printed. */
export async function withProgress<T>(
  isQuiet: boolean,
  doing: string,
  work: (progress: (doing: string) => void) => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  let [current, dueAt] = [doing, FIRST_MS];
  const printIfDue = () => {
    const elapsed = performance.now() - startedAt;
    if (isQuiet || elapsed < dueAt) return;
    dueAt = elapsed + EVERY_MS;
    messages.log(`${textLine(current)}… ${Math.round(elapsed / 1000)} s`);
  };
  const timer = setInterval(printIfDue, FIRST_MS / 4);
  try {
    // Work that never waits gives the timer no turn.
    return await work((next) => {
      current = next;
      printIfDue();
    });
  } finally {
    clearInterval(timer);
  }
}
