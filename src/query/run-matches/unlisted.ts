// The files of a Run that changed more of them than its journal lists.
import { changesIn } from "../../git/checkpoint/content.ts";
import { hashLocalChanges } from "../../git/commit.ts";
import { toText } from "../../git/file-names.ts";
import { git } from "../../git/git.ts";
import { localObjects } from "../../git/local-history.ts";
import type { Output } from "../../reports/lineage.ts";
import type { Run } from "../../run/run.ts";

/** By the tree that the Run ended with. Undefined if this clone lacks that, as it does until the work is committed. */
export async function outputsInFinalTree(
  root: string,
  run: Run,
  isWanted: (path: string) => boolean,
): Promise<Output[] | undefined> {
  const [base, tree = ""] = [run.initialGit.totals.head, run.finalTree?.id];
  const [bases, trees] = await Promise.all([
    localObjects(root, "commit", [base]),
    localObjects(root, "tree", [tree]),
  ]);
  if (bases.size === 0 || trees.size === 0) return undefined;
  const changes = (await changesIn(root, base, tree)).filter(
    ({ path }) => isWanted(toText(path)) && !run.initialGit.paths.has(toText(path)),
  );
  const hashes = await hashLocalChanges(root, changes);
  return changes.map(({ path }) => ({
    path: toText(path),
    role: null,
    declared: false,
    observed: true,
    sha256: hashes.get(path) ?? null,
    reason: hashes.get(path) === null ? "missing" : null,
    today: "unknown",
  }));
}

/** False if all at `place` is as it was in the commit that the Run started on. */
export async function mayHaveChanged(root: string, run: Run, place: string): Promise<boolean> {
  const base = run.initialGit.totals.head;
  if ((await localObjects(root, "commit", [base])).size === 0) return true;
  const paths = ["--", `:(literal)${place || "."}`];
  const listings = await Promise.all([
    git(root, ["diff-index", "--name-only", "--no-renames", base, ...paths]),
    git(root, ["ls-files", "--others", "--exclude-standard", ...paths]),
  ]);
  return listings.some(({ length }) => length > 0);
}
