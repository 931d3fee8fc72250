// What shared evidence knows a line by, so that it can be found again when its commit is gone.
import { Buffer } from "node:buffer";
import { sha256Hex } from "../platform/sha256.ts";
import { FINGERPRINT_DIGITS } from "../protocol/evidence.ts";
import type { LineTable } from "./lines.ts";

/** The start of the SHA-256 of the line's bytes, without white space or a byte order mark. */
export const lineFingerprint = (table: LineTable, id: number): string =>
  sha256Hex(Buffer.from(table.squeezed(id), "latin1")).slice(0, FINGERPRINT_DIGITS);
