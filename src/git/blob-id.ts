import { createSha1 } from "../platform/sha1.ts";
import { createSha256 } from "../platform/sha256.ts";

export const SHA1_ID_LENGTH = 40;

/** The ID that Git gives these bytes, in a repository whose IDs have `idLength` digits. */
export function blobId(bytes: Uint8Array, idLength: number): string {
  const hasher = idLength === SHA1_ID_LENGTH ? createSha1() : createSha256();
  hasher.update(`blob ${bytes.length}\0`);
  hasher.update(bytes);
  return hasher.digest("hex");
}
