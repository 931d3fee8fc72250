// The files of `.slipway/` as a commit has them, read from its objects alone.
import { decodeSettings, type Refuse } from "../../config/load.ts";
import { GitError, git } from "../../git/git.ts";
import { describeObjects, readObjects } from "../../git/objects.ts";

const FOLDER = ".slipway";
export const CONFIG_FILE = `${FOLDER}/config.json`;
export const SIGNERS_FILE = `${FOLDER}/allowed_signers`;

interface SettingsFile {
  path: string;
  limit: number;
  refuse: Refuse;
}

/** The text of each. Undefined only if the commit has no such file: one that cannot be read is no empty policy. */
export async function readCommitted(
  root: string,
  commit: string,
  files: SettingsFile[],
): Promise<(string | undefined)[]> {
  const paths = files.map(({ path }) => path);
  const listing = String(await git(root, ["ls-tree", "-z", "--full-tree", commit, "--", FOLDER, ...paths]));
  const entries = [...listing.matchAll(/(\d+) (\w+) (\w+)\t([^\0]*)\0/g)];
  const ids = files.map(({ path, refuse }) => {
    const [, mode = "", , id] =
      entries.find(([, , type, , name]) => name === path || (name === FOLDER && type !== "tree")) ?? [];
    if (id === undefined || mode.startsWith("100")) return id;
    throw refuse("is not a regular file, or is behind a symlink or in a submodule");
  });

  const objects = await describeObjects(
    root,
    ids.flatMap((id) => id ?? []),
  );
  for (const [index, { limit, refuse }] of files.entries())
    if ((objects.get(ids[index] ?? "")?.size ?? 0) > limit)
      throw refuse(`is over the limit of ${limit} bytes`);
  const contents = await readObjects(root, [...objects.values()]);
  return files.map(({ path, refuse }, index) => {
    const id = ids[index];
    if (id === undefined) return undefined;
    const bytes = contents.get(id);
    if (!bytes) throw new GitError(`this clone lacks the content of ${commit}:${path}`);
    return decodeSettings(bytes, refuse);
  });
}
