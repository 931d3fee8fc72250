import type { FFIFunction, Pointer } from "bun:ffi";
import { deno } from "./runtime.ts";

/** C types under the names that Bun and Deno share, and what each is in JavaScript. */
interface NativeTypes {
  i32: number;
  u32: number;
  i64: bigint;
  usize: bigint;
  buffer: Uint8Array;
  pointer: Pointer;
}

interface Signature {
  parameters: readonly (keyof NativeTypes)[];
  result: keyof NativeTypes;
}

type Values<Types> = { -readonly [I in keyof Types]: NativeTypes[Types[I] & keyof NativeTypes] };

type Library<Signatures extends Record<string, Signature>> = {
  [Name in keyof Signatures]: (
    ...args: Values<Signatures[Name]["parameters"]> & unknown[]
  ) => NativeTypes[Signatures[Name]["result"]];
};

// Deno rejects a static import of a `bun:` module, even one that is never used.
const bunFfi = () => process.getBuiltinModule("bun:ffi") as typeof import("bun:ffi");

/**
 * Binds C functions. Pass only a name that is certain to resolve: Bun looks for one that
 * does not in the current directory, which is the user's repository.
 */
export function openLibrary<const Signatures extends Record<string, Signature>>(
  name: string,
  signatures: Signatures,
): Library<Signatures> {
  if (deno) return deno.dlopen(name, signatures).symbols as Library<Signatures>;
  const functions = Object.entries(signatures).map(
    ([symbol, { parameters, result }]): [string, FFIFunction] => [
      symbol,
      { args: parameters, returns: result },
    ],
  );
  return bunFfi().dlopen(name, Object.fromEntries(functions)).symbols as unknown as Library<Signatures>;
}

/** Returns a function that reads the C `int` at `pointer` and makes no other system call. */
export function intReader(pointer: Pointer): () => number {
  if (deno) {
    const view = new deno.UnsafePointerView(pointer);
    return () => view.getInt32();
  }
  const { read } = bunFfi();
  return () => read.i32(pointer, 0);
}
