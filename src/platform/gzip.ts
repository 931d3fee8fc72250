import { deno } from "./runtime.ts";

// Loading node:zlib costs Bun milliseconds, so it is loaded only when it is needed.
const zlib = () => process.getBuiltinModule("node:zlib");

/** At the fastest level. */
export const gzip = (bytes: Uint8Array): Uint8Array =>
  deno ? zlib().gzipSync(bytes, { level: 1 }) : Bun.gzipSync(bytes as Uint8Array<ArrayBuffer>, { level: 1 });

/** Undefined if it is damaged, or would be larger than `limit`. */
export function gunzip(bytes: Uint8Array, limit: number): Buffer | undefined {
  try {
    return zlib().gunzipSync(bytes, { maxOutputLength: limit });
  } catch {
    return undefined;
  }
}
