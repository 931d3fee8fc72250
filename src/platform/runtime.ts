/** The part of Deno's API that this folder calls. Bun's types come from bun-types. */
interface DenoApi {
  version: { deno: string };
  stdout: { write(bytes: Uint8Array): Promise<number> };
  stderr: DenoApi["stdout"];
  dlopen(
    path: string,
    symbols: Record<string, { parameters: readonly string[]; result: string }>,
  ): { symbols: unknown };
  UnsafePointerView: new (pointer: unknown) => { getInt32(): number };
  Command: new (
    program: string,
    options: {
      args: readonly string[];
      env: Record<string, string>;
      clearEnv: boolean;
      cwd?: string;
      stdin: "null" | "piped";
      stdout: "piped";
      stderr: "piped";
    },
  ) => {
    spawn(): {
      stdin: WritableStream<Uint8Array>;
      stdout: ReadableStream<Uint8Array>;
      stderr: ReadableStream<Uint8Array>;
      status: Promise<{ code: number }>;
      kill(signal: "SIGKILL"): void;
    };
  };
}

/** Deno's global when it runs the source; undefined under Bun. */
export const deno = (globalThis as { Deno?: DenoApi }).Deno;

/** The executable starts with a reluctant JIT, which suits a step. Call this before work that is much longer. */
export function expectBulkWork(): void {
  if (!deno) Bun.unsafe.setJITPolicy(1);
}

export const runtimeName = (): string => (deno ? `deno ${deno.version.deno}` : `bun ${Bun.version}`);

export const platformName = (): string =>
  `${process.platform === "win32" ? "windows" : process.platform}-${process.arch}`;
