import { nativeDisk } from "../../src/platform/native-disk.ts";

/** Holds a Run as a command does while it waits for a slow Git, until it is disposed of. */
export function holdRun(box, runId) {
  const lock = nativeDisk().tryLock(box.runPath(runId), "exclusive");
  if (!lock) throw new Error(`Run ${runId} is locked already`);
  return lock;
}
