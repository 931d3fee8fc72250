type SystemError = Error & { code: string };

/** Whether `error` is a failed system call, as opposed to a refusal of ours or a bug. */
export function isSystemError(error: unknown): error is SystemError {
  return error instanceof Error && "code" in error && /^E[A-Z0-9]+$/.test(String(error.code));
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return isSystemError(error) && codes.includes(error.code);
}

export function systemError(code: string, message: string): SystemError {
  return Object.assign(new Error(message), { code });
}

/** The error that node:fs would have thrown, for a call that went through FFI. */
export function errnoError(errno: number, call: string): SystemError {
  // Not util.getSystemErrorName, which lacks ENOLCK, the error with which NFS refuses a lock.
  const names = Object.entries(process.getBuiltinModule("node:os").constants.errno);
  const code = names.find(([, number]) => number === errno)?.[0] ?? `ERRNO${errno}`;
  return systemError(code, `${code}: ${call} failed`);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
