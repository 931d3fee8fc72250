// Windows cannot lock a directory, so a named mutex stands for it, for readers and writers alike.
import { win32 } from "node:path";
import type { LockMode } from "../disk.ts";
import { sha256Hex } from "../sha256.ts";
import { ERROR, type Kernel32, NULL, wide, windowsError } from "./kernel32.ts";

const WAIT_OBJECT_0 = 0;
const WAIT_ABANDONED = 0x80;
const WAIT_TIMEOUT = 0x102;

/** A Run's mutex has the name that the Go tool uses, so that the two programs exclude each other. */
export function mutexName(directory: string): string {
  const path = win32.resolve(directory);
  const [, commonDir, runId] = /^(.*\\)slipway\\runs\\([^\\]+)$/i.exec(path) ?? [];
  return commonDir
    ? `Global\\slipway-run-${sha256Hex(`${lowerCase(win32.resolve(commonDir))}\0${runId}`)}`
    : `Global\\slipway-directory-${sha256Hex(lowerCase(path))}`;
}

/** One letter for one, as Go does it. JavaScript alone would lengthen İ, and write a final Σ differently. */
const lowerCase = (text: string): string =>
  Array.from(text, (letter) => [...letter.toLowerCase()][0]).join("");

/** A thread may take its own mutex again, so what this process holds has to be checked here. */
const held = new Set<{ name: string; mode: LockMode }>();

export function tryMutex(kernel: Kernel32, directory: string, mode: LockMode): Disposable | undefined {
  const name = mutexName(directory);
  if (held.values().some((other) => other.name === name && [mode, other.mode].includes("exclusive")))
    return undefined;

  const mutex = kernel.CreateMutexW(NULL, 0, wide(name));
  if (mutex === NULL) {
    const error = kernel.GetLastError();
    // The mutex belongs to an elevated process or to another user's. It exists only while that process uses it, so
    // treat it as held.
    if (error === ERROR.accessDenied) return undefined;
    throw windowsError(error, `lock ${directory}`);
  }
  using acquired = new DisposableStack();
  acquired.adopt(mutex, kernel.CloseHandle);
  const result = kernel.WaitForSingleObject(mutex, 0);
  if (result === WAIT_TIMEOUT) return undefined;
  // An abandoned mutex is now ours. Whatever its dead holder left, the journal recovers from.
  if (result !== WAIT_OBJECT_0 && result !== WAIT_ABANDONED)
    throw windowsError(kernel.GetLastError(), `lock ${directory}`);
  acquired.adopt(mutex, kernel.ReleaseMutex);
  const hold = { name, mode };
  held.add(hold);
  acquired.defer(() => held.delete(hold));
  return acquired.move();
}
