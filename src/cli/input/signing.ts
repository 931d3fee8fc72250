// The flags that `attest` and `share` have in common.
import { existsSync } from "node:fs";
import { isInside } from "../../git/inspector.ts";
import { ARCHIVE } from "../../git/tree.ts";
import { fromRoot, realPath } from "../../platform/files.ts";
import { usageError } from "../../protocol/errors.ts";
import { integerFlag } from "./flags.ts";

type SigningFlags = Record<"sign" | "out" | "pr", string | undefined> & { comment: boolean };

/** Returns the number of `--pr`. */
export function checkSigningFlags({ sign, out, comment, pr }: SigningFlags): number | undefined {
  const invalid = (message: string) => usageError("invalid_usage", message);
  const number = integerFlag("--pr", pr);
  if (number !== undefined && !comment) throw invalid("--pr goes with --comment.");
  if (number !== undefined && (number < 1 || number >= 2 ** 31))
    throw invalid("--pr takes a pull request's number.");
  if (sign === "" || out === "") throw invalid(`${sign === "" ? "--sign" : "--out"} takes a file's path.`);
  if (sign !== undefined && out !== undefined && isSameFile(sign, out))
    throw invalid("--out names the key, which it would overwrite.");
  return number;
}

const isSameFile = (a: string, b: string): boolean =>
  existsSync(a) && existsSync(b) && realPath(a) === realPath(b);

/** A warning about where `--out` has written, if one is due. */
export function misplacedOut(root: string, out: string): string | false {
  const path = realPath(out);
  return (
    isInside(root, path) &&
    !fromRoot(root, path).startsWith(ARCHIVE) &&
    `Committing the file there would change the tree that it is about. Under ${ARCHIVE} it would not.`
  );
}
