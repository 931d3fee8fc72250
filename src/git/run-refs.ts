// Every ref under `refs/slipway/` belongs to the Run whose ID is the last component of its name.
import { GitError, git } from "./git.ts";

export interface RunRef {
  name: string;
  runId: string;
  target: string;
}

/**
 * Whether this clone's own commands write it: a checkpoint, or the mirror of a remote's ref. What
 * another clone pushes here has other names, and may be the only copy of its work.
 */
export const isOwnRef = ({ name }: RunRef): boolean => /^refs\/slipway\/(checkpoints|remotes)\//.test(name);

export async function listRunRefs(root: string): Promise<RunRef[]> {
  const output = await git(root, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/slipway/"]);
  return [...output.toString().matchAll(/^(\w+) (.*\/(.+))$/gm)].map(
    ([, target = "", name = "", runId = ""]) => ({
      name,
      runId,
      target,
    }),
  );
}

/** Deletes all or none: none if one has moved since it was listed. A symbolic ref goes, not its target. */
export async function deleteRunRefs(root: string, refs: RunRef[]): Promise<void> {
  if (refs.length === 0) return;
  const input = Buffer.from(refs.map(({ name, target }) => `delete ${name} ${target}\n`).join(""));
  await git(root, ["update-ref", "--no-deref", "--stdin"], { input });
}

/** The bytes on disk of the objects that no ref outside `refs/slipway/` holds, and `refs` do; null if one is damaged. */
export async function diskUsageOf(root: string, refs: RunRef[]): Promise<number | null> {
  if (refs.length === 0) return 0;
  const input = Buffer.from(refs.map(({ target }) => `${target}\n`).join(""));
  const args = [
    "rev-list",
    "--disk-usage",
    "--objects",
    "--stdin",
    "--not",
    "--exclude=refs/slipway/*",
    "--all",
  ];
  return git(root, args, { input }).then(Number, (error) => {
    if (error instanceof GitError) return null;
    throw error;
  });
}
