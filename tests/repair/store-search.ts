// Searches a store as someone who wants a secret would: every byte of every file, decompressed too.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";

export const storeOf = (box) => join(box.root, ".git/slipway");

/** The paths, from the store, of the files whose name or content has `text` in UTF-8 or UTF-16. */
export function filesWith(box, text) {
  return readdirSync(storeOf(box), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => {
      const stored = readFileSync(path);
      const bytes = stored[0] === 0x1f && stored[1] === 0x8b ? gunzipSync(stored) : stored;
      return path.includes(text) || bytes.includes(text) || bytes.includes(Buffer.from(text, "utf16le"));
    })
    .map((path) => relative(storeOf(box), path))
    .sort();
}
