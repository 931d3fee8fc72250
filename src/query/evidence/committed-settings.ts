// The files of `.slipway/` as a commit has them, read from its objects alone.
import { decodeSettings, type Refuse } from "../../config/load.ts";
import { GitError, git } from "../../git/git.ts";
import { describeObjects, readObjects } from "../../git/objects.ts";

const FOLDER = ".slipway";
export const CONFIG_FILE = `${FOLDER}/config.json`;
export const SIGNERS_FILE = `${FOLDER}/allowed_signers`;

/** Undefined only if the commit has no such file. One that cannot be read must not pass for an empty policy. */
export async function readCommitted(
  root: string,
  commit: string,
  path: string,
  limit: number,
  refuse: Refuse,
) {
  const listing = String(await git(root, ["ls-tree", "-z", "--full-tree", commit, "--", FOLDER, path]));
  const entries = [...listing.matchAll(/(\d+) (\w+) (\w+)\t([^\0]*)\0/g)];
  const [, mode = "", , id] =
    entries.find(([, , type, , name]) => name === path || (name === FOLDER && type !== "tree")) ?? [];
  if (id === undefined) return undefined;
  if (!mode.startsWith("100"))
    throw refuse("is not a regular file, or is behind a symlink or in a submodule");

  const object = (await describeObjects(root, [id])).get(id);
  if (object && object.size > limit) throw refuse(`is over the limit of ${limit} bytes`);
  const bytes = object && (await readObjects(root, [object])).get(id);
  if (!bytes) throw new GitError(`this clone lacks the content of ${commit}:${path}`);
  return decodeSettings(bytes, refuse);
}
