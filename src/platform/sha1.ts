import { deno } from "./runtime.ts";
import type { Hasher } from "./sha256.ts";

/** Only for the IDs of Git objects. */
export const createSha1 = (): Hasher =>
  deno ? process.getBuiltinModule("node:crypto").createHash("sha1") : new Bun.CryptoHasher("sha1");
